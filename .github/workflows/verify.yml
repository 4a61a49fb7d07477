# Reads submissions and never runs them: a rerun is a maintainer's decision, after a review.
name: Verify

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - name: Only maintainers mark an entry as reproduced
        if: github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository
        run: git diff --exit-code HEAD^ HEAD -- leaderboard/reproduced.json
      - uses: ./.github/actions/install
      - uses: actions/cache@v4
        with:
          path: ~/.cache/niyet/datasets
          key: datasets-${{ hashFiles('datasets/*/card.yaml') }}
      - run: .venv/bin/niyet verify --require-current
