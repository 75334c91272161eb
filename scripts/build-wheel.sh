#!/usr/bin/env bash
# Builds the optimised wheel of a release into wheels/. Needs Rust with its llvm-tools, and Python.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$PWD/target/wheel-tools
python3 -m venv "$tools"
# Windows calls the folder Scripts.
export PATH="$tools/bin:$tools/Scripts:$PATH" PYTHON=python
python -m pip install --quiet --disable-pip-version-check --constraint .ci/requirements/python.txt maturin PyYAML
# The final wheel has the name of the instrumented one, and replaces it.
scripts/build-optimized.sh -- maturin build --release --out wheels
