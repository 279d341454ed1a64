# The calls that `tilewright lint --run-host` checks. See docs/operators-in-ci.md.
version: 1
symbols:
  rows: 0..8192
  columns: 0..65536
  T: [float16, float32]
inputs:
  - {name: x, shape: [rows, columns], dtype: T}
  - {name: gamma, shape: [columns], dtype: T}
  - {name: bias, shape: [columns], dtype: T, optional: true}
attrs: {alpha: 0.5}
