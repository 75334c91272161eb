"""Replays the generated SQL as the deployer, against a small model of who may run what in Unity Catalog.

The model takes the strict reading wherever the documentation is silent: IF NOT EXISTS skips no privilege check,
only its owner may replace a function, and the deployer is in no group.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from _governance import GROUP, NAME, QUOTED, STRING, TEXT, Spec, estate, example, generated, hostile, statements
from _support import require

Key = tuple[str, ...]  # the kind, then the parts of the name
KIND = r"(METASTORE|CATALOG|SCHEMA|TABLE|VOLUME|FUNCTION|EXTERNAL LOCATION|(?:STORAGE|SERVICE) CREDENTIAL)"
PATH = rf"((?:{QUOTED}\.?)*)"
METASTORE: Key = ("METASTORE",)


class Refused(Exception):
    pass


def parts(path: str) -> list[str]:
    return [part[1:-1].replace("``", "`") for part in re.findall(QUOTED, path)]


def key(kind: str, path: str) -> Key:
    return (kind, *(part.lower() for part in parts(path)))


def clause(words: str, statement: str) -> str | None:
    found = re.search(rf"\n  {words} ({STRING})", statement, re.DOTALL)
    return re.sub(r"\\(.)", lambda m: "\n" if m[1] == "n" else m[1], found[1][1:-1]) if found else None


def parents(securable: Key) -> list[Key]:
    return [(kind, *securable[1:n]) for kind, n in (("CATALOG", 2), ("SCHEMA", 3)) if len(securable) > n]


class Metastore:
    def __init__(self, runner: str) -> None:
        self.runner = runner
        self.owners = {METASTORE: "admins"}
        self.grants = {(METASTORE, runner, "CREATE CATALOG"), (METASTORE, runner, "CREATE EXTERNAL LOCATION")}
        self.urls: dict[Key, str] = {}
        self.comments: dict[Key, str | None] = {}

    def holds(self, who: str, privilege: str, securable: Key) -> bool:
        above = parents(securable)
        granted = any((one, who, privilege) in self.grants for one in [securable, *above])
        manages = privilege == "MANAGE" and any(self.owners.get(parent) == who for parent in above)
        reaches = all(self.holds(who, f"USE {parent[0]}", parent) for parent in above)
        return reaches and (granted or manages or self.owners.get(securable) == who)

    def need(self, securable: Key, *privileges: str) -> None:
        for privilege in privileges:
            if securable not in self.owners or not self.holds(self.runner, privilege, securable):
                raise Refused(f"{privilege} on {securable}")

    def create(self, new: Key, statement: str) -> None:
        parent = (parents(new) or [METASTORE])[-1]
        self.need(parent, f"CREATE {new[0]}", *([f"USE {parent[0]}"] if parents(new) else []))
        for credential in re.findall(rf"\n  WITH \(STORAGE CREDENTIAL {PATH}", statement):
            self.need(key("STORAGE CREDENTIAL", credential), "CREATE EXTERNAL LOCATION")
            self.urls[new] = str(clause("URL", statement)).rstrip("/") + "/"
        for words, privilege in (("MANAGED LOCATION", "MANAGED STORAGE"), ("LOCATION", f"EXTERNAL {new[0]}")):
            if url := clause(words, statement):
                around = [location for location, root in self.urls.items() if f"{url}/".startswith(root)]
                self.need(around[0] if around else ("no location",), f"CREATE {privilege}")
        for function in re.findall(rf" MASK {PATH}", statement):
            self.need(key("FUNCTION", function), "EXECUTE")
        if new in self.owners and "IF NOT EXISTS" not in statement and self.owners[new] != self.runner:
            raise Refused(f"replacing {new}")
        if new[0] == "CATALOG" and new not in self.owners:
            self.owners["SCHEMA", new[1], "default"] = self.runner
        self.owners.setdefault(new, self.runner)
        self.comments.setdefault(new, clause("COMMENT", statement))

    def run(self, statement: str) -> None:
        if m := re.fullmatch(rf"(GRANT|REVOKE) ([A-Z, ]+?) ON {KIND} ?{PATH} (?:TO|FROM) ({QUOTED})", statement):
            self.need(key(m[3], m[4]), "MANAGE")
            named = {(key(m[3], m[4]), parts(m[5])[0], privilege) for privilege in m[2].split(", ")}
            self.grants = self.grants | named if m[1] == "GRANT" else self.grants - named
        elif m := re.fullmatch(rf"ALTER {KIND} {PATH} OWNER TO ({QUOTED})", statement):
            self.need(key(m[1], m[2]), "MANAGE")
            self.owners[key(m[1], m[2])] = parts(m[3])[0]
        elif m := re.fullmatch(rf"ALTER TABLE {PATH} ALTER COLUMN {QUOTED} SET (?:MASK {PATH}|TAGS .*)", statement):
            self.need(key("TABLE", m[1]), "MANAGE" if m[2] else "APPLY TAG")
            if m[2]:
                self.need(key("FUNCTION", m[2]), "EXECUTE")
        elif m := re.match(rf"CREATE (?:OR REPLACE |EXTERNAL )??{KIND} (?:IF NOT EXISTS )?{PATH}", statement):
            self.create(key(m[1], m[2]), statement)
        elif m := re.fullmatch(rf"(?:OPTIMIZE|VACUUM) {PATH}", statement):
            self.need(key("TABLE", m[1]), "SELECT", "MODIFY")
        else:
            raise Refused(f"an unknown statement: {statement}")

    def refusal(self, script: Iterable[str]) -> str | None:
        for statement in script:
            try:
                self.run(statement)
            except Refused as error:
                return f"{statement}\nlacks {error}"
        return None


def deploy(spec: Spec, folder: Path, environment: str, metastore: Metastore | None = None) -> Metastore:
    deployer = spec["principals"]["service_principals"][spec["governance"]["deployer"]]["application_id"]
    metastore = metastore or Metastore(deployer)
    for section, kind in (("credentials", "STORAGE"), ("service_credentials", "SERVICE")):
        for name in spec["storage"].get(section, {}):  # the script makes these
            metastore.owners.setdefault((f"{kind} CREDENTIAL", name.replace("${env}", environment)), deployer)
    files = [path for path in sorted((folder / "sql" / environment).rglob("*.sql")) if "admin" not in path.name]
    states = []
    for _ in range(2):
        for path in files:
            if "made_elsewhere" in path.name:
                for table in re.findall(rf"ALTER TABLE {PATH}", path.read_text()):
                    metastore.owners.setdefault(key("TABLE", table), "a pipeline")
            refusal = metastore.refusal(statements(path))
            require(refusal is None, f"{path.name}: {refusal}")
        states.append((dict(metastore.owners), set(metastore.grants)))
    require(states[0] == states[1], "the second run changed something")
    kept = [name for name, owner in metastore.owners.items() if owner == deployer and name[0] != "FUNCTION"]
    require(not kept, f"the deployer still owns {kept}")
    print(f"{environment}: {sum(len(statements(path)) for path in files)} statements ran twice")
    return metastore


def main() -> None:
    late = ["CREATE CATALOG IF NOT EXISTS `c`", "ALTER CATALOG `c` OWNER TO `g`", "GRANT BROWSE ON CATALOG `c` TO `h`"]
    require(str(Metastore("me").refusal(late)).startswith("GRANT"), "a grant after the transfer was not refused")
    require(Metastore("me").refusal([late[0], late[2], late[1]]) is None, "a grant before the transfer was refused")
    with generated(example()) as folder:
        for environment in ("dev", "prod"):
            deploy(example(), folder, environment)
    with generated(hostile()) as folder:
        state = deploy(hostile(), folder, "default")
    customer, revenue = (("TABLE", "shop", "gold", name) for name in ("customer", "revenue"))
    require(state.holds("sales-team", "SELECT", customer), "sales-team cannot read what it was granted")
    require(not state.holds("sales-team", "SELECT", revenue), "sales-team has what Sales-Team was granted")
    require(state.owners[revenue] == "Sales-Team", "Sales-Team lost its letter case")
    drops = ("EXTERNAL LOCATION", "drops")
    require(state.holds("22222222-2222-4222-8222-222222222222", "READ FILES", drops), "the loader has no file access")
    require(str(state.comments[drops]).endswith("The shop's loader"), "the apostrophe is lost")
    table = ("TABLE", NAME, NAME, NAME)
    require((state.owners[table], state.comments[table]) == (GROUP, TEXT), "a name or comment changed on its way")

    narrower = estate()
    del narrower["catalogs"]["shop"]["schemas"]["gold"]["tables"]["customer"]["grants"]
    with generated(hostile(), narrower) as folder:
        deploy(narrower, folder, "default", state)
    left = [grant for grant in state.grants if grant[1] in ("sales-team", GROUP)]
    require(not left, f"grants that left the spec remain: {left}")


main()
