name: Test

on:
  push:
    branches: [main]
  pull_request:
    paths-ignore: [leaderboard/**]

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - run: make lint
      - run: make docs
      - run: make test
