name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}

jobs:
  local:
    name: Kubernetes ${{ matrix.kubernetes }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ["1.31", "1.32", "1.33", "1.34"]
    env:
      ENVIRONMENT: k8s-${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          programs: ${{ matrix.kubernetes }}
      - run: tox run -e "$ENVIRONMENT" -- -n auto --report-dir report
      - if: ${{ !cancelled() }}
        uses: ./.github/actions/compare
        with:
          name: ${{ env.ENVIRONMENT }}

  kind:
    name: kind, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          programs: kind
      - run: tox run -e kind -- -n 2 --shard "$SHARD" --report-dir report
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: report
          overwrite: true

  kind-report:
    name: kind, merged
    needs: kind
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          programs: none
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - run: tox run -e kind --notest
      - run: .tox/kind/bin/scalecheck report --merge --report-dir report shards/*
      - if: ${{ !cancelled() }}
        uses: ./.github/actions/compare
        with:
          name: kind

  mutants:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: tox run -e mutants -- -n auto

  explore:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: tox run -e conformance --notest
      # The run's number gives each night other scenes, and a re-run the same ones.
      - run: >-
          .tox/conformance/bin/scalecheck explore --seed "$GITHUB_RUN_NUMBER" --time-limit 1800 -n 2 --save finding
      - if: ${{ failure() }}
        uses: actions/upload-artifact@v6
        with:
          name: finding
          path: finding
          if-no-files-found: ignore
          overwrite: true

  engine:
    name: kind, interrupted and killed
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          programs: kind
      - run: tox run -e engine
