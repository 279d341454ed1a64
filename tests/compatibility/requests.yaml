# What `record` asks. Of each reply it keeps the keys and types, and the values under `exact`.
# Nothing that a refit or a better search may change is exact.
- {name: health, path: /healthz, exact: [status]}
- {name: chips, path: /v1/chips, skip: [constants, measured_families]}
- name: recommend
  path: /v1/recommend
  body: {chip: Ascend910B2, workload: {op: add, shape: "8192,8192", dtype: fp16}}
  exact: [chip]
  skip: [params, loops]
- name: recommend-pinned-window
  path: /v1/recommend
  body:
    chip: ascend910b2
    workload: {op: copy, shape: [100, 59], strides: [1000, 1], dtype: float16}
    fixed: {view: [100, 59], tile: [32, 59], cores: 4, buffers: 1}
  exact: [best.tiling.tile, best.tiling.cores, best.copies.extent, best.copies.calls]
- name: recommend-matmul
  path: /v1/recommend
  body: {chip: 910b2, workload: {op: matmul, m: 512, n: 512, k: 512, dtype: float16}}
  skip: [params, loops, copies, load_data, fixpipe]
- name: batch
  path: /v1/recommend/batch
  body:
    items:
      - {chip: 950pr, workload: {op: softmax, shape: [64, 1000], dtype: bfloat16}}
      - {chip: 950pr, workload: {op: softmax, shape: [0], dtype: bfloat16}}
  exact: [items.recommendation.chip, items.detail.loc]
  skip: [params, loops]
- name: estimate
  path: /v1/estimate
  body:
    chip: ascend910b2
    workload: {op: add, shape: [8192, 8192], dtype: float16}
    tiling: {tile: [1, 8192], cores: 48, buffers: 2}
  exact: [memory, tiles, tiles_per_core]
- name: estimate-fused
  path: /v1/estimate
  body:
    chip: a3
    workload:
      op: fused
      shape: [512, 4096]
      dtype: float32
      formula: x + w * (y - x)
      operands: {w: {shape: [4096]}}
    tiling: {tile: [1, 4096], cores: 32}
  exact: [tiles, tiles_per_core]
- name: too-many-cores
  path: /v1/estimate
  body:
    chip: ascend910b2
    workload: {op: add, shape: [8192, 8192], dtype: float16}
    tiling: {tile: [1, 8192], cores: 49}
  exact: [detail.loc, detail.rule]
- name: unknown-key
  path: /v1/recommend
  body: {chip: 910b2, workload: {op: add, shape: [8], dtype: half, typo: 1}}
  exact: [detail.loc, detail.type]
- name: plan
  path: /v1/copies/plan
  body:
    {chip: 910b2, dtype: half, src: ub, dst: gm, shape: [1024, 1000], start: [8, 3], extent: [32, 59]}
  exact: [src, dst, local_strides, local_bytes, calls]
- name: trace
  path: /v1/copies/trace
  body:
    chip: 910b2
    api: DataCopy(DataCopyParams)
    dtype: half
    src: gm
    dst: ub
    params: {blockCount: 2, blockLen: 3, srcStride: 1, dstStride: 2}
  exact: [moves, fills]
- name: lint-tiling
  path: /v1/lint
  body:
    chip: ascend910b2
    workload: {op: add, shape: [8192, 8192], dtype: float16}
    tiling: {tile: [8, 8192], cores: 48}
    select: [error]
  exact: [findings.rule, findings.severity]
- name: lint-source
  path: /v1/lint
  body:
    chip: ascend910b2
    values: {n: 100}
    select: [error]
    files:
      - path: row.cpp
        text: |
          extern "C" __global__ __aicore__ void row(GM_ADDR x, uint32_t n) {
              AscendC::TPipe pipe;
              AscendC::TQue<AscendC::TPosition::VECIN, 1> queue;
              AscendC::GlobalTensor<half> gm;
              gm.SetGlobalBuffer((__gm__ half*)x);
              pipe.InitBuffer(queue, 2, 8192);
              auto local = queue.AllocTensor<half>();
              AscendC::DataCopy(local, gm, n);
          }
  exact: [findings.rule, findings.path, findings.line, coverage.copies_seen, coverage.copies_checked]
  skip: [fix]
- name: kernel
  path: /v1/kernel
  body:
    chip: ascend910b2
    workload: {op: add, shape: [64, 1000], dtype: float16}
    tiling: {tile: [4, 1000], cores: 8}
