"""The generated SQL parses in sqlfluff's `databricks` dialect, but for documented statements that it lacks."""

import re
from collections import Counter

from _governance import QUOTED, STRING, estate, example, generated, hostile, statements
from _support import require
from sqlfluff.core import Linter

MANUAL = "https://docs.databricks.com/aws/en/sql/language-manual/"
# A statement that sqlfluff refuses must match one of these whole. `sql_replay` reads them all.
STORAGE = rf"(EXTERNAL LOCATION|(STORAGE|SERVICE) CREDENTIAL) {QUOTED}"
LACKING = {
    "sql-ref-syntax-ddl-create-location": rf"CREATE EXTERNAL LOCATION IF NOT EXISTS {QUOTED}\s+URL {STRING}"
    rf"\s+WITH \(STORAGE CREDENTIAL {QUOTED}\)\s+COMMENT {STRING}",
    "sql-ref-syntax-ddl-alter-location": rf"ALTER EXTERNAL LOCATION {QUOTED} OWNER TO {QUOTED}",
    "sql-ref-syntax-ddl-alter-credential": rf"ALTER (STORAGE|SERVICE) CREDENTIAL {QUOTED} OWNER TO {QUOTED}",
    "security-grant": rf"GRANT [A-Z, ]+ ON (METASTORE|{STORAGE}) TO {QUOTED}",
    "security-revoke": rf"REVOKE [A-Z, ]+ ON (METASTORE|{STORAGE}) FROM {QUOTED}",
}
LINTER = Linter(dialect="databricks")


def parses(statement: str) -> bool:
    return not LINTER.parse_string(statement + ";\n").violations


def why_not(statement: str) -> str | None:
    """The page that documents what sqlfluff lacks."""
    for page, pattern in LACKING.items():
        if re.fullmatch(pattern, statement, re.DOTALL):
            return page
    # It knows only some of the privileges. The rest of the statement must still parse.
    if parses(re.sub(r"^(GRANT|REVOKE) [A-Z, ]+? ON ", r"\1 SELECT ON ", statement)):
        return "sql-ref-privileges"
    return None


def main() -> None:
    require(not parses("GRANT SELECT ON TABLE `a TO `b`"), "sqlfluff accepts anything")
    distinct = set()
    for specs in ([example()], [hostile()], [hostile(), estate()]):
        with generated(*specs) as folder:
            distinct |= {statement for path in folder.rglob("*.sql") for statement in statements(path)}
    refused = {statement: why_not(statement) for statement in sorted(distinct) if not parses(statement)}
    unexplained = [statement for statement, page in refused.items() if page is None]
    require(not unexplained, "sqlfluff refuses:\n" + "\n".join(unexplained))
    print(f"{len(distinct) - len(refused)} of {len(distinct)} distinct statements parse. sqlfluff lacks:")
    for page, count in Counter(refused.values()).most_common():
        print(f"  {count:3} {MANUAL}{page}")


main()
