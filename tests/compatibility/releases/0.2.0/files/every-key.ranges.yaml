version: 1
chip: [910b2, 950pr]
build: {op: ScaledAdd, include_dirs: [../common], defines: [FAST=1]}
values: {autoSync: 0}
ignore: [single-buffer]
shapes: 50
evaluations: 4
seed: 3
symbols:
  rows: [1..8, 4096]
  columns: 64..4096:64
  blocks: ceil_div(columns, 48)
  T: [float16, float32]
entries:
  - name: rows
    symbols: {axes: [[0], [0, 1]]}
    inputs:
      - {name: x, shape: [rows, columns], dtype: T, format: ND}
      - null
      - [{shape: [blocks], dtype: T}]
      - {name: count, shape: [], dtype: int64, value: rows, optional: true}
    outputs: [{shape: [rows * 2], dtype: T}]
    attrs: {alpha: 0.5, axes: axes}
    where: rows * columns <= 2**20
cases:
  - cases.jsonl
  - {inputs: [{shape: [16], dtype: float16}]}
