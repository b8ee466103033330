# Builds the packages for each platform, and attaches them to a draft release. It publishes to no registry.
name: release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Ubuntu 22.04 lets a browser that no package has installed start its sandbox.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup default 1.95
      - run: cargo xtask dist --mcp-name "io.github.$GITHUB_REPOSITORY_OWNER/tabyard"
        shell: bash
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Attach them
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        # Every platform makes the launcher and server.json, and one copy is kept.
        run: |
          mkdir dist && cd dist
          for platform in ../built/* ../built/ubuntu-22.04; do cp "$platform"/* .; done
          rm SHA256SUMS
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --notes 'See CHANGELOG.md.' -- *
