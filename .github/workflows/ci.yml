name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

# The jobs run on Debian, from whose archive ocloc is installed.
jobs:
  check:
    runs-on: ubuntu-latest
    container:
      image: python:3.11-bookworm
      # The tests kill process trees, and something has to reap the orphans.
      options: --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update
      - run: ci/check --yes

  plan:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 30
    outputs:
      build: ${{ steps.build.outputs.matrix }}
      test: ${{ steps.test.outputs.matrix }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: build
        uses: ./ci/action
        with:
          command: matrix
          args: -C configs/matrix --shards 3
      - id: test
        uses: ./ci/action
        with:
          command: matrix
          args: -C configs/regressions --shards 4

  build:
    needs: plan
    name: build ${{ matrix.name }}
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.build) }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./ci/action
        with:
          command: build
          args: ${{ matrix.args }}
          toolchains: ${{ matrix.toolchains }}
          accept-licences: true

  test:
    needs: plan
    name: test ${{ matrix.name }}
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.test) }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./ci/action
        with:
          command: test
          args: ${{ matrix.args }}
          toolchains: ${{ matrix.toolchains }}
          accept-licences: true

  report:
    needs: [build, test]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./ci/action
        with:
          command: report
