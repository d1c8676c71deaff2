name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # Docker's default filter refuses io_uring.
      options: --security-opt seccomp=unconfined --ulimit memlock=-1
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - run: .ci/run
        env:
          APALACHE: "" # download the pinned release
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: junit
          path: build/*.xml
