# The calls of ScaledAdd that `tilewright lint --run-host` checks. The types and attributes are from
# the OpDef. The shapes and their ranges are guesses: correct them.
version: 1
symbols:
  rows: 0..8192
  columns: 0..16384
entries:
  - symbols: {T: [float16, float32]}
    inputs:
      - {name: x, shape: [rows, columns], dtype: T}
      - {name: y, shape: [rows, columns], dtype: T}
    attrs: {alpha: 1.0}
