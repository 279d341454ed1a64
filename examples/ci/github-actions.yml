# Copy to .github/workflows/tilewright.yml, and set the repository variable TILEWRIGHT_SOURCE
# to where you install it from: a wheel's URL, or git+https://... with a tag.
name: tilewright
on:
  pull_request:
  push:
    branches: [main]  # This fills the cache that each pull request starts from.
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
      # The cache has the host builds and the results, so only what changed is checked again.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/tilewright
          key: tilewright-${{ github.sha }}
          restore-keys: tilewright-
      # This checks each operator that has a ranges file; `tilewright ranges` writes one.
      # Set --chip to your chip. To check tiling files and other kernels too, replace
      # the pattern with a dot. Every operator then needs a ranges file.
      # --run-host compiles and runs each operator's op_host, so give this job no secrets.
      - run: tilewright lint "**/tilewright-ranges.*" --chip 910b2 --run-host --fail-on-incomplete --format github
        env:
          TILEWRIGHT_CACHE_DIR: ~/.cache/tilewright
