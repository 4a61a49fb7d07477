# Needs Settings > Pages > Source set to GitHub Actions.
name: Publish the leaderboard and the manual

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      # A dataset that is unreachable, or whose download has changed, must not hold up the rest.
      - run: .venv/bin/niyet verify --allow-unchecked
      - run: .venv/bin/niyet leaderboard leaderboard --format html --output site/index.html
      - run: .venv/bin/mkdocs build --strict --site-dir site/docs
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
