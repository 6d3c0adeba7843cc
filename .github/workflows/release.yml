name: Release
on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # A program needs the C library that it was built with, so Linux builds in an older system.
          - { os: ubuntu-24.04, container: 'buildpack-deps:jammy', target: linux-x64 }
          - { os: ubuntu-24.04-arm, container: 'buildpack-deps:jammy', target: linux-arm64 }
          - { os: macos-15, target: darwin-arm64 }
          - { os: macos-15-intel, target: darwin-x64 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: '3.12'
      - uses: dtolnay/rust-toolchain@stable
      - run: pip install maturin
      - run: maturin build --release --locked --out dist
      - run: pip install dist/*.whl && regreen demo
      - run: editors/vscode/package target/release/regreen "dist/regreen-$TARGET.vsix" --target "$TARGET"
      - run: packaging/npm target/release/regreen dist
      - run: tar -czf "dist/regreen-$TARGET.tar.gz" LICENSE -C target/release regreen
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
