name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/cache@v4
        with:
          path: ~/.cache/coldgraph-dev/golangci-lint-*
          key: linter-${{ runner.os }}-${{ hashFiles('scripts/lint', 'go.mod') }}
      - run: scripts/test
