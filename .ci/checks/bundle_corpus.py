"""Every public bundle is checked in every target, with the findings that were read and found right (model-labelled)."""

from collections import Counter

from _support import SHARED, manifest, report, require

# For each bundle: how many clusters and serverless jobs, over all its targets, break each of these rules.
# A policy that is not among the files is `unchecked` once in each target, however many clusters name it.
COUNTED = ["policy-missing", "access-mode", "required-tag", "auto-termination", "job-auto-termination", "unchecked"]
COUNTS = {
    "nhp_data": [0, 16, 0, 0, 0, 2],
    "transit": [0, 2, 0, 0, 0, 2],
    "pdp": [8, 0, 8, 0, 0, 0],
    "es": [6, 0, 6, 0, 0, 0],
    "pipelines": [10, 10, 10, 0, 0, 0],
    "churn": [6, 0, 6, 0, 0, 0],
    "benchmark": [6, 0, 6, 0, 0, 0],
    "my_data_project": [6, 3, 6, 0, 3, 0],
    "app": [12, 12, 12, 0, 12, 0],
    "testing": [1, 1, 1, 1, 0, 0],
    "complex_project": [18, 12, 21, 0, 0, 0],
    "simple_project": [9, 6, 9, 0, 0, 0],
    "wwi": [0, 0, 3, 0, 0, 0],
    "medallion": [6, 6, 6, 0, 0, 0],
    "lookups": [0, 0, 3, 0, 0, 3],
}
REQUIRED_TAGS = ["--require-tag", "domain", "--require-tag", "environment"]
# What the Databricks CLI or the service would refuse or drop, as rule, severity, file and line.
OTHERS = {
    "transit": ["bundle-invalid error bronze_ingest.yml:55", "bundle-invalid warning databricks.yml:32"],
    "app": ["job-invalid error compute.yml:45"],
    "complex_project": [
        "bundle-invalid warning dlt_using_wheel_pipeline.yml:25",
        "syntax error datakickstart_serverless_jobs.yml:21",
    ],
    "wwi": ["bundle-invalid error databricks.yml:70", "bundle-invalid warning sql_warehouse.yml:27"],
    "medallion": [
        "bundle-invalid warning databricks.yml:33",
        "bundle-invalid warning databricks.yml:79",
        "job-invalid error databricks.yml:126",
        "job-invalid error databricks.yml:153",
    ],
}
# For each bundle: on how many lines each of these rules warns. Their errors are among the others.
WARNING_RULES = ["cluster-invalid", "job-invalid", "pipeline-invalid", "runtime-unsupported", "run-as-person"]
WARNINGS = {
    "transit": [1, 0, 0, 0, 0],
    "benchmark": [2, 0, 0, 3, 0],
    "app": [4, 1, 0, 4, 0],
    "pipelines": [0, 0, 0, 0, 1],
    "complex_project": [1, 0, 0, 3, 2],
    "simple_project": [0, 0, 0, 2, 2],
    "wwi": [0, 3, 0, 0, 0],
    "medallion": [1, 0, 0, 6, 0],
    "my_data_project": [1, 2, 0, 0, 0],
}

corpus = SHARED / "corpus/bundles"
rows = manifest(corpus)
require(len(rows) == len(COUNTS), "the corpus has changed")
for row in rows:
    name, targets = row["folder"].rsplit("__", 1)[1], row["targets"].split(",")
    result = report(corpus / row["folder"], "--cloud", row["cloud"], "--today", "2027-01-04", *REQUIRED_TAGS)
    found, clusters = result["findings"], result["checked"]["clusters"]
    # The manifest counts clusters as they are written; only this bundle writes them inside its targets.
    expected = int(row["classic_clusters"]) * (1 if name == "medallion" else len(targets))
    require(clusters == expected, f"{name}: {clusters} clusters were checked, not {expected}")
    seen = {finding["target"] for finding in found} - {None}
    require(seen == set(targets), f"{name}: findings in the targets {seen}")

    broken = Counter(rule for rule, _, _ in {(f["rule"], f["subject"], f["target"]) for f in found})
    counts = [broken[rule] for rule in COUNTED]
    require(counts == COUNTS[name], f"{name}: {dict(zip(COUNTED, counts, strict=True))}")
    warnings = [f for f in found if f["rule"] in WARNING_RULES and f["severity"] == "warning"]
    lines = Counter(rule for rule, _, _ in {(f["rule"], f["file"], f["line"]) for f in warnings})
    expected_lines = WARNINGS.get(name, [0] * len(WARNING_RULES))
    require([lines[rule] for rule in WARNING_RULES] == expected_lines, f"{name}: warnings {dict(lines)}")
    rest = [finding for finding in found if finding["rule"] not in COUNTED and finding not in warnings]
    others = sorted({f"{f['rule']} {f['severity']} {f['file'].rsplit('/', 1)[-1]}:{f['line']}" for f in rest})
    require(others == OTHERS.get(name, []), f"{name}: {others}")
print(f"{len(rows)} bundles give the expected findings")
