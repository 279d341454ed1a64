version: 1
chip: ascend910b2
workload:
  op: softmax
  dtype: float16
  shape: [512, 1000]
tiling:
  view: [512, 1000]
  tile: [19, 1000]
  cores: 27
  reduce_splits: 1
  buffers: 1
  l2_slices: 1
  core_order: same
  l2_bypass: false
  ub_offsets: [0, 38400, 76800, 153600, 158720, 159232]
