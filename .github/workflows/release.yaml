name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: debian:12
      # The lab and buildah make namespaces.
      options: --privileged --init --volume /tmp
    steps:
      - name: Install what the actions and make start from
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git make
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Check that the tag is the program's version
        run: grep -F "project(runlens VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      # With no cache, so that the libraries have Debian's latest fixes.
      - name: Test and package both architectures
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          export RELEASE_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          make test-shipped test-arm64 release
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/packages

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum --check SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes -- *
