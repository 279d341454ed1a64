# The calls that `tilewright lint --run-host` checks. See docs/operators-in-ci.md.
version: 1
evaluations: 24
symbols:
  length: 0..100000000
  T: [float16, float32]
inputs:
  - {name: x, shape: [length], dtype: T}
  - {name: y, shape: [length], dtype: T}
