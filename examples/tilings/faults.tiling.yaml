# yaml-language-server: $schema=../../schemas/tiling.schema.json
# Each entry has a fault. Try `tilewright lint` on this file, then add --diff.
version: 1
chip: 910b2
entries:
  - name: norm
    values: {hidden: 1024..16384}
    workload: {op: rms_norm, shape: [4096, hidden], dtype: bfloat16}
    tiling: {tile: [1, hidden], cores: 48, buffers: 2}  # a whole row at a time
    ignore: [warning, note]

  - name: residual
    chip: [910b2, 910b4]
    workload: {op: add, shape: [8192, 8192], dtype: float16}
    tiling:
      tile: [1, 8192]
      cores: 48  # every core
      buffers: 2
    ignore: [l2-bypass]

  - name: weights
    workload: {op: load, shape: [12288, 12288], dtype: float16}
    tiling: {tile: [1, 64], cores: 48}

  - name: window
    workload: {op: load, shape: [4096, 4096], dtype: float16}
    tiling: {tile: [64, 1024], cores: 32}
    copies:
      - api: DataCopyPad
        src: gm
        dst: ub
        params: {blockCount: 64, blockLen: 2048, srcStride: 8192, dstStride: 0}
