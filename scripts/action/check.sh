#!/usr/bin/env bash
# The main step of action.yml. The comparison runs even if the check fails, and the worse exit code is the step's.
set -uo pipefail

brickguard=${INPUT_BINARY:-$RUNNER_TEMP/brickguard/bin/brickguard}
check=(check --format github)
diff=(diff --format markdown "--base=$INPUT_BASE")
if [ -n "$INPUT_CLOUD" ]; then
  check+=("--cloud=$INPUT_CLOUD")
  diff+=("--cloud=$INPUT_CLOUD")
fi

changes() {
  [ -z "$INPUT_BASE" ] ||
    git -c core.quotePath=false diff --no-ext-diff --no-relative --no-prefix --unified=0 --end-of-options "$INPUT_BASE" -- 2>/dev/null
}

# The arguments are split at white space, and nothing else in them is expanded.
set -f
for kind in ${INPUT_FAIL_ON//,/ }; do
  diff+=("--fail-on=$kind")
done
# The comparison has to load the project as the check does.
previous=
for argument in $INPUT_ARGS; do
  case $previous in -C | --cloud | --spec | --team) diff+=("$previous=$argument") ;; esac
  case $argument in -C?* | --cloud=* | --spec=* | --team=*) diff+=("$argument") ;; esac
  previous=$argument
done
# shellcheck disable=SC2086
"$brickguard" "${check[@]}" $INPUT_ARGS | awk -f "$(dirname "$0")/changed-first.awk" <(changes) report=1 -
checked=$?

compared=0
if [ -n "$INPUT_BASE" ]; then
  summary=$("$brickguard" "${diff[@]}")
  compared=$?
  printf '%s\n' "${summary:-The change could not be compared with its base. The log says why.}" >>"$GITHUB_STEP_SUMMARY"
  if [ "$compared" -eq 1 ] && [ -n "$summary" ]; then
    echo "::error title=brickguard diff::This change is of a kind that fail-on names. The job summary says how."
  fi
fi
exit $((checked > compared ? checked : compared))
