# yaml-language-server: $schema=../../schemas/tiling.schema.json
# A matmul under the names of TCubeTiling.
version: 1
chip: 950pr
workload: {op: matmul, m: 8192, n: 8192, k: 8192, dtype: float16, transpose_b: true}
tiling:
  usedCoreNum: 32
  singleCoreM: 2048
  singleCoreN: 1024
  singleCoreK: 8192
  baseM: 256
  baseN: 256
  baseK: 64
  stepKa: 4
  stepKb: 4
  depthA1: 8
  depthB1: 8
  dbL0A: 2
  dbL0B: 2
