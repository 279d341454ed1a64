version: 1
chip: ascend910b2
workload:
  op: softmax
  dtype: float16
  shape: [512, 1000]
tiling:
  view: [512, 1000]
  tile: [8, 1000]
  cores: 32
  reduce_splits: 1
  buffers: 2
  l2_slices: 1
  core_order: same
  l2_bypass: false
  ub_offsets: [0, 16384, 32768, 49152, 65536, 97792, 99840, 100352]
