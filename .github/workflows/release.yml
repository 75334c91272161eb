# A version tag builds a wheel and a bare binary for each platform, and leaves them in a draft release.
# Nothing goes to a package registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions: {}

jobs:
  build:
    name: Build ${{ matrix.target }}
    strategy:
      matrix:
        include:
          - {os: ubuntu-latest, target: x86_64-unknown-linux-gnu}
          - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {os: macos-15-intel, target: x86_64-apple-darwin}
          - {os: macos-latest, target: aarch64-apple-darwin}
          - {os: windows-latest, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.os }}
    permissions:
      contents: read
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          target: ${{ matrix.target }}
          rust-toolchain: "1.95"
          manylinux: "2_28"
          args: --release --out wheels
          sccache: false
      - name: Try the wheel, and pack its binary
        shell: bash
        env:
          TARGET: ${{ matrix.target }}
        run: |
          python3 -m pip install --no-index --target installed wheels/*.whl
          brickguard="$PWD/installed/bin/brickguard"
          if [ "$GITHUB_REF_TYPE" = tag ]; then
            test "$("$brickguard" --version)" = "brickguard ${GITHUB_REF_NAME#v}"
          fi
          (cd "$(mktemp -d)" && "$brickguard" init --cloud aws && "$brickguard" generate && "$brickguard" check --strict)
          mkdir dist
          cp wheels/*.whl dist
          cp LICENSE installed/bin
          tar -czf "dist/brickguard-$TARGET.tar.gz" -C installed/bin .
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    name: Draft the release
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write # to create the draft
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum brickguard-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes brickguard-* SHA256SUMS
