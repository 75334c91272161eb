"""Every real policy gets the verdict pinned here, and none is passed over in silence. The pins are model-labelled."""

from collections import Counter

from _support import SHARED, findings, manifest, require

SHORT = {
    "auto-termination": "idle",
    "access-mode": "mode",
    "required-tag": "tag",
    "node-type-unrestricted": "open",
    "node-type-bypass": "bypass",
    "unbounded-size": "size",
    "ambiguous-definition": "ambiguous",
    "invalid-definition": "invalid",
    "unknown-attribute": "attribute",
    "cluster-invalid": "start",
    "runtime-unsupported": "runtime",
}
# Runtimes go out of support, so the verdicts hold for one day.
TODAY = "2027-01-01"
# In the manifest's order: the end of each file's name, and how often each rule fires under the default guardrails.
PINS = [
    ("allPurposePolicy.json", "bypass mode start tag*2"),
    ("generalPolicy.json", "ambiguous*4 bypass mode start tag*2"),
    ("jobPolicyRegex.json", "bypass mode start tag*2"),
    ("policy.json.tpl", "syntax"),
    ("sample_policies.json", "ambiguous*2 bypass idle mode tag*2"),
    ("autotermination_required.json", "idle mode open size tag*2"),
    ("small_jobs_only.json", "bypass mode tag*2"),
    ("cluster_policy.json", "bypass mode tag*2"),
    ("0007F5A0B62E8B7A.json", "idle mode open size tag*2"),
    ("000945F7985D4950.json", "bypass idle mode tag*2"),
    ("000C79D951EAF0D6.json", "bypass mode tag*2"),
    ("00172B0065CD27E1.json", "idle mode open size tag*2"),
    ("001B7A44BDAA510F.json", "idle mode open size tag*2"),
    ("dlt-policy.yml", "invalid unsatisfiable"),
    ("personal-compute-policy.yml", "bypass idle invalid mode tag*2 unchecked"),
    ("telecare_single_node_policy.json", "ambiguous bypass idle tag*2"),
    ("interactive-medium.json", "idle mode open tag*2"),
    ("teamA-interactive-medium-autoscale-stringify.json", "idle mode open tag*2"),
    ("cluster-policy-single-node.json", "idle mode open tag*2"),
    ("policy.json", "idle mode open tag*2"),
    ("cluster-policy.json", "ambiguous*2 bypass idle mode tag*2"),
    ("azure-general-purpose-cluster-policy.json", "ambiguous*4 attribute*2 idle mode open tag*2"),
    ("job_cluster_policy.json", "bypass mode tag*2"),
    ("base_de_small.json", "ambiguous*2 mode open tag*2"),
    ("base_single_user.json", "ambiguous*2 mode open tag*2"),
    ("default-policy.json", "ambiguous invalid mode open tag*2"),
    ("compute_policy.json", "idle mode open size tag*2"),
    ("definition_and_family_conflict.databricks.yml", "idle invalid mode open runtime size tag*2"),
    ("definition_multiline.databricks.yml", "idle mode open runtime size tag*2"),
    ("policy_family_overrides.databricks.yml", "mode"),
    ("autotermination.json", "ambiguous mode open size tag*2"),
    ("dev_runtimes.json", "idle mode open size tag*2"),
    ("ml_runtimes.json", "idle mode open size tag*2"),
    ("sdp_cluster_types.json", "open size tag*2"),
    ("get-cluster-policy.json", "bypass idle mode start tag*2"),
    ("policy01.json", "idle mode open size tag*2"),
    ("cluster_policies.json", "ambiguous*4 bypass*2 idle*2 mode*4 open*2 size*2 tag*8"),
    ("single-user-with-spn-policyid.json", "idle mode open size tag*2 unchecked"),
    ("single-user-with-spn.json", "bypass idle mode tag*2 unchecked"),
    ("cluster-policy.json", "ambiguous bypass idle tag*2"),
    ("all_purpose_autotermination_20m.json", "idle mode open size tag*2"),
    ("cluster-policy.json", "ambiguous attribute idle invalid*2 mode runtime size tag*2"),
    ("cluster_policies.yml", "syntax"),
    ("clusterpolicy.yaml", "syntax"),
    ("cluster_policies.json", "ambiguous*2 bypass*2 idle*2 mode tag*4"),
]

folder = SHARED / "corpus/policies"
rows = manifest(folder)
for row, (name, pinned) in zip(rows, PINS, strict=True):
    found = findings(folder, "--today", TODAY, "--cloud", row["cloud"].replace("any", "azure"), row["file"])
    counts = Counter(SHORT.get(finding["rule"], finding["rule"]) for finding in found)
    verdict = " ".join(rule + (f"*{count}" if count > 1 else "") for rule, count in sorted(counts.items()))
    require(row["file"].endswith(name) and verdict == pinned, f"{row['file']}: {verdict}")

silent = {row["file"] for row in rows} - {finding["file"] for finding in findings(folder, "--cloud", "azure")}
require(not silent, f"passed over when the directory is walked: {silent}")
print(f"{len(rows)} files get their verdicts")
