"""Every file of real SQL is read, and gets the findings that are pinned here. The pins are model-labelled."""

from _support import SHARED, brickguard, report, require

# For each file's owner and the start of its name: how many governance statements it holds, and the lines of each rule's findings.
EXPECTED: dict[str, tuple[int, dict[str, list[int]]]] = {
    "AlfonsoCifuentes/grants": (3, {"invalid-statement": [4]}),
    "BeatrizJover/00_setup": (7, {"unchecked": [2], "owner-missing": [2, 4, 5, 6, 7, 9, 11]}),
    "Booleans/ddl": (4, {"unchecked": [4], "owner-missing": [4, 5]}),
    "Ecardunk/unity_catalo": (23, {}),
    "KarimAmer45/external_loc": (2, {"invalid-statement": [4], "owner-missing": [10], "unchecked": [11, 15]}),
    "KarimAmer45/governance": (6, {}),
    "Kepler22j/setup": (15, {"owner-missing": [7, 10, 11, 12, 15, 27], "unchecked": [27], "usage-missing": [54]}),
    "PacktPublishing/02-Publishin": (5, {}),
    "PacktPublishing/10.2_uc_obje": (
        5,
        {"owner-missing": [2, 7, 46], "unchecked": [2], "path-overlap": [47], "external-data": [47]},
    ),
    "PacktPublishing/10.4_tags_co": (5, {}),
    "PacktPublishing/10.5_filter_": (12, {}),
    "PacktPublishing/Setup": (2, {"owner-missing": [11, 19]}),
    "Rkvies/00b_setup_un": (7, {"unchecked": [12], "owner-missing": [12, 15, 16, 17, 18, 19, 26]}),
    "TylrDn/unity_catalo": (
        25,
        {
            "owner-missing": [15, 20, 22, 24, 30, 45],
            "unchecked": [16],
            "invalid-privilege": [83, 88, 89, 93, 95],
            "usage-missing": [94],
        },
    ),
    "ceungblut/grants": (0, {}),
    "mahima8178/01_external_": (1, {"owner-missing": [7], "unchecked": [8]}),
    "microsoft/create_booki": (1, {}),
    "paiml/grant_revoke": (8, {"usage-missing": [17, 22, 28, 39], "unchecked": [35, 44]}),
    "paiml/permission_m": (9, {"invalid-statement": [13, 31], "usage-missing": [23, 26]}),
    "ravichcv85/grant_sp_per": (7, {"unchecked": [8]}),
    "skyler-myers-db/demo_setup": (5, {"unchecked": [5, 9], "owner-missing": [5, 6], "invalid-statement": [9, 10, 11]}),
    "sqlfluff/alter_catalo": (11, {"unchecked": [7]}),
    "sqlfluff/alter_volume": (9, {"unchecked": [10]}),
    "sqlfluff/grant_permis": (
        7,
        {"usage-missing": [6, 6, 8], "invalid-privilege": [7], "invalid-statement": [7], "unchecked": [8]},
    ),
    "sqlfluff/pipeline_par": (2, {"owner-missing": [78], "unchecked": [82]}),
}


def main() -> None:
    folder = SHARED / "corpus/sql"
    files = sorted(folder.glob("*.sql"))
    require(len(files) == len(EXPECTED), f"{len(files)} files, {len(EXPECTED)} pins")
    for path in files:
        expected = EXPECTED[path.stem.split("__")[0] + "/" + path.stem.split("__")[-1][:12]]
        if expected[0] == 0:
            done = brickguard(folder, "check", path.name)
            require(done.returncode == 2 and "nothing to check" in done.stderr, f"{path.name}: {done.stdout}")
            continue
        result = report(folder, path.name)
        lines: dict[str, list[int]] = {}
        for finding in result["findings"]:
            lines.setdefault(finding["rule"], []).append(finding["line"])
        found = (result["checked"]["statements"], lines)
        require(found == expected, f"{path.name}: {found}")
    print(f"{len(files)} files, {sum(count for count, _ in EXPECTED.values())} statements: findings as pinned")


main()
