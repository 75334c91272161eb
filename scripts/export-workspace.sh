#!/usr/bin/env bash
# Writes what `brickguard audit DIR` reads. It only lists and gets, and changes nothing in the workspace.
#
#   export-workspace.sh DIR
#
# Needs the Databricks CLI and jq. Run it as a workspace admin who is also a metastore admin, because a list holds
# only what the caller may see. DATABRICKS_CONFIG_PROFILE chooses the workspace. With ACCOUNT_PROFILE set, the
# account's groups are exported too.
set -euo pipefail

if [ $# -ne 1 ]; then
  echo "usage: $0 DIR" >&2
  exit 2
fi
if [ -e "$1" ] && [ -n "$(ls -A -- "$1")" ]; then
  echo "$1 is not empty; what is left of an older export would pass for the present state" >&2
  exit 2
fi
type databricks jq >/dev/null || exit 2

# Spark settings and environment variables may hold secrets.
umask 077
mkdir -p -- "$1"
cd -- "$1"
echo '*' >.gitignore
failures=0

# save NAME ARGUMENT...: a command that fails leaves NAME.json empty, which the audit reports.
save() {
  local file="$1.json"
  shift
  mkdir -p -- "$(dirname -- "$file")"
  if ! databricks -o json "$@" </dev/null >"$file"; then
    echo "failed: databricks $*" >&2
    : >"$file"
    failures=$((failures + 1))
  fi
}

# each NAME FILTER COMMAND...: runs the command on each value that the filter gives for the items of NAME.json.
each() {
  local values value
  values=$(jq -r ".[]? | $2 | tostring | select(contains(\"/\") | not)" <"$1.json" | tr -d '\r')
  shift 2
  while IFS= read -r value; do
    [ -z "$value" ] || "$@" "$value"
  done <<<"$values"
}

policy_permissions() { save "policy-permissions/$1" cluster-policies get-permissions -- "$1"; }
permissions() { save "permissions/$1/$2" permissions get -- "$1" "$2"; }
job() { save "jobs/$1" jobs get -- "$1"; }
pipeline() { save "pipelines/$1" pipelines get -- "$1"; }
account_group() { save "account-groups/$1" --profile "$ACCOUNT_PROFILE" account groups get -- "$1"; }
bindings() { save "bindings/$1/$2" workspace-bindings get-bindings -- "$1" "$2"; }

# The CLI prints one page of grants, so the pages are joined here. A page that fails leaves the file empty.
grants() {
  local file="grants/$1/$2.json" token pages=
  save "grants/$1/$2" grants get --max-results 1000 -- "$1" "$2"
  while token=$(jq -r '.next_page_token // empty' <"$file" | tr -d '\r') && [ -n "$token" ]; do
    pages+=$(cat -- "$file")
    save "grants/$1/$2" grants get --max-results 1000 --page-token "$token" -- "$1" "$2"
  done
  if [ -n "$pages" ] && [ -s "$file" ]; then
    pages+=$(cat -- "$file")
    jq -s '{privilege_assignments: map(.privilege_assignments[]?)}' <<<"$pages" >"$file"
  fi
}

# securables NAME TYPE FILTER: for each item of NAME.json that passes the filter, its grants, and its bindings if isolated.
securables() {
  each "$1" "$3 | .name" grants "$2"
  each "$1" "$3 | select(.isolation_mode // \"\" | endswith(\"ISOLATED\")) | .name" bindings "$2"
}

schema() {
  grants schema "$1.$2"
  save "tables/$1.$2" tables list --omit-properties -- "$1" "$2"
  save "volumes/$1.$2" volumes list -- "$1" "$2"
  each "tables/$1.$2" .full_name grants table
  each "volumes/$1.$2" .full_name grants volume
}

catalog() {
  save "schemas/$1" schemas list -- "$1"
  each "schemas/$1" '.name | select(. != "information_schema")' schema "$1"
}

save policies cluster-policies list
save policy-families policy-families list
save clusters clusters list
save jobs jobs list --expand-tasks
save pipelines pipelines list-pipelines
save warehouses warehouses list
save instance-pools instance-pools list
save groups groups list
save users users list --attributes id,userName,entitlements,groups
save service-principals service-principals list
each policies .policy_id policy_permissions
# The list may cut a job's tasks short, or leave out whom it runs as.
each jobs 'select(.has_more or .settings.tasks == null or .settings.run_as == null) | .job_id' job
each pipelines .pipeline_id pipeline
each warehouses .id permissions warehouses
each instance-pools .instance_pool_id permissions instance-pools
each jobs .job_id permissions jobs
each pipelines .pipeline_id permissions pipelines
each clusters 'select(.cluster_source == "UI" or .cluster_source == "API") | .cluster_id' permissions clusters

save workspace metastores current
save metastore metastores summary
if [ "$(jq -r .cloud <metastore.json)" = aws ]; then
  save instance-profiles instance-profiles list
fi
if [ -s metastore.json ]; then
  grants metastore "$(jq -r .metastore_id <metastore.json)"
fi
if [ -n "${ACCOUNT_PROFILE:-}" ]; then
  save account-groups --profile "$ACCOUNT_PROFILE" account groups list
  each account-groups .id account_group
fi

save storage-credentials storage-credentials list
save service-credentials credentials list-credentials --purpose SERVICE
save external-locations external-locations list
save catalogs catalogs list
# Not the system's catalog, nor a shared or a foreign one.
is_managed='select((.catalog_type // "MANAGED_CATALOG") == "MANAGED_CATALOG")'
securables storage-credentials storage_credential .
securables service-credentials credential .
securables external-locations external_location .
securables catalogs catalog "$is_managed"
each catalogs "$is_managed | .name" catalog

if [ "$failures" -gt 0 ]; then
  echo "$failures of the commands failed; the export is incomplete" >&2
  exit 1
fi
