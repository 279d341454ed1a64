# The calls that `tilewright lint --run-host` checks. See docs/operators-in-ci.md.
version: 1
symbols:
  T: [float16, float32]
entries:
  - name: flat
    inputs: [{name: x, shape: [0..100000000], dtype: T}]
  - name: images
    symbols: {batch: 1..64, side: 8..512:8}
    inputs: [{name: x, shape: [batch, 64, side, side / 2], dtype: T}]
    where: batch * side <= 8192
