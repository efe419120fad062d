name: Publish the book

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
    timeout-minutes: 90
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      RECOURSE_BOOK_CHROMIUM: google-chrome
      RECOURSE_BOOK_CACHE: /home/runner/.cache/recourse-book
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - name: Keep the downloads and the fine-tuned model between runs
        uses: actions/cache@v6
        with:
          path: |
            ~/.cache/recourse-book
            ~/.cache/huggingface
          key: models-${{ hashFiles('src/recourse_book/text/**', 'notebooks/text.ipynb') }}
      # The runner comes with Chrome, which prints the PDF.
      # `heloc` never falls back, so the site is not published without the paper's table.
      - run: make book TEXT=1 PDF=1 ARGS="-p dataset heloc"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
