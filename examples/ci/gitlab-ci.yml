# Copy into .gitlab-ci.yml, and set the CI variable TILEWRIGHT_SOURCE
# to where you install it from: a wheel's URL, or git+https://... with a tag.
tilewright:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  # The cache has the host builds and the results, so only what changed is checked again.
  variables:
    TILEWRIGHT_CACHE_DIR: .tilewright_cache
  cache:
    key: tilewright
    paths: [.tilewright_cache]
    when: always
  before_script:
    - pip install "$TILEWRIGHT_SOURCE"
  script:
    # This checks each operator that has a ranges file; `tilewright ranges` writes one.
    # Set --chip to your chip. To check tiling files and other kernels too, replace
    # the pattern with a dot. Every operator then needs a ranges file.
    # --run-host compiles and runs each operator's op_host, so give this job no secrets.
    - tilewright lint "**/tilewright-ranges.*" --chip 910b2 --run-host --fail-on-incomplete
