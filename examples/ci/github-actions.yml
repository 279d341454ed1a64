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
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$TILEWRIGHT_SOURCE"
        env:
          TILEWRIGHT_SOURCE: ${{ vars.TILEWRIGHT_SOURCE }}
      # --run-host compiles and runs each operator's op_host, so give this job no secrets.
      - run: tilewright lint . --run-host --format github
