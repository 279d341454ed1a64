# Copy into .gitlab-ci.yml, and set the CI variable TILEWRIGHT_SOURCE
# to where you install it from: a wheel's URL, or git+https://... with a tag.
tilewright:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - pip install "$TILEWRIGHT_SOURCE"
  script:
    # --run-host compiles and runs each operator's op_host, so give this job no secrets.
    - tilewright lint . --run-host
