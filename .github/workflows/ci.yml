name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Check on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    permissions:
      contents: read
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --component clippy --component rustfmt
      - run: cargo +1.95 run --locked -- -C policies check --strict
      # Some tests need a Unix shell and GNU tools.
      - if: runner.os == 'Linux'
        run: |
          cargo +1.95 fmt --check
          cargo +1.95 clippy --locked --all-targets -- -D warnings
          cargo +1.95 test --locked

  action:
    name: Check the example with the action
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository]
        with:
          working-directory: policies
