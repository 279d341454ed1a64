# Copy to .github/workflows/tilewright.yml, and set the repository variable TILEWRIGHT_SOURCE
# to where you install it from: a wheel's URL, or git+https://... with a tag.
name: tilewright
on: pull_request
permissions:
  contents: read
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$TILEWRIGHT_SOURCE"
        env:
          TILEWRIGHT_SOURCE: ${{ vars.TILEWRIGHT_SOURCE }}
      - run: tilewright lint . --format github
