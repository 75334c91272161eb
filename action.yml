name: brickguard
description: Check Databricks policies, bundles and grants, annotate the findings, and summarise what a pull request admits.
branding: {icon: shield, color: red}

inputs:
  working-directory:
    description: The directory to check.
    default: .
  cloud:
    description: aws, azure or gcp, if no spec or workspace host tells it.
    default: ""
  args:
    description: More arguments for `brickguard check`, split at white space.
    default: ""
  base:
    description: The commit to compare with. On a pull request, the one that it is merged into. Empty for no comparison.
    default: ${{ github.event_name == 'pull_request' && format('{0}^1', github.sha) || '' }}
  fail-on:
    description: "The kinds of change that fail the job, with commas between them: `wider`, `access`, `breaks`, `any` or `cost=DOLLARS` a month."
    default: ""
  version:
    description: The release to download, such as 0.1.0. By default that of the action's tag. At any other ref the action compiles brickguard, and caches that.
    default: ""
  binary:
    description: A brickguard that is installed already. With it, nothing is downloaded or compiled.
    default: ""

runs:
  using: composite
  steps:
    - id: download
      name: Download a release
      if: inputs.binary == ''
      shell: bash
      env:
        INPUT_VERSION: ${{ inputs.version }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/download.sh"

    - id: source
      name: Identify the source
      if: inputs.binary == '' && steps.download.outputs.version == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock pyproject.toml build.rs src templates examples/rules cloud-catalogs -type f | sort | tr '\n' '\0' | xargs -0 cat | git hash-object --stdin)
        echo "key=brickguard-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$hash" >> "$GITHUB_OUTPUT"

    - id: cache
      if: steps.source.outputs.key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/brickguard
        key: ${{ steps.source.outputs.key }}

    - id: install
      name: Compile brickguard
      if: steps.source.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: python3 -m pip install --quiet --target "$RUNNER_TEMP/brickguard" "$GITHUB_ACTION_PATH"

    # Saved here and not after the job, which findings would fail.
    - if: steps.source.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/brickguard
        key: ${{ steps.source.outputs.key }}

    - id: check
      name: Check and compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_CLOUD: ${{ inputs.cloud }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/check.sh"
