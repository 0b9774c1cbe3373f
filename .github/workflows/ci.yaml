name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    strategy:
      fail-fast: false
      matrix:
        command: [bash .ci/run, make sanitize]
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: debian:12
      # The lab makes namespaces and runs containers, whose files cannot lie on Docker's own overlay.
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
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/runlens
          key: ci-${{ strategy.job-index }}-${{ github.sha }}
          restore-keys: ci-${{ strategy.job-index }}-
      - name: Run ${{ matrix.command }}
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          ${{ matrix.command }}
