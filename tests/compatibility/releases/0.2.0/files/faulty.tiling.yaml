version: 1
chip: ascend910b2
workload: {op: add, shape: [8192, 8192], dtype: float16}
tiling: {tile: [8, 8192], cores: 48}
