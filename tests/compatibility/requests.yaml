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
- name: recommend-row-kernel
  path: /v1/recommend
  body: {chip: 910b2, workload: {op: AddRmsNorm, shape: "64,4096", dtype: bf16}}
  exact: [best.estimate.workload]
  skip: [params, loops]
- name: recommend-attention
  path: /v1/recommend
  body:
    chip: 910b2
    workload:
      {op: attention, dtype: half, heads: 8, kv_heads: 2, q_len: 256, kv_len: 256, head_dim: 128, causal: true}
  exact: [chip]
  skip: [params, loops, copies, tiling]
- name: estimate-attention
  path: /v1/estimate
  body:
    chip: 910b2
    workload:
      {op: attention, dtype: half, batch: 8, heads: 8, q_len: 1, kv_len: 4096, head_dim: 128, page_size: 128}
    tiling: {block_q: 16, block_kv: 512, cores: 24}
  exact: [workload]
- name: estimate-grouped-matmul
  path: /v1/estimate
  body:
    chip: 910b2
    workload:
      {op: grouped_matmul, dtype: int8, group_sizes: [128, 0, 64], n: 512, k: 512, dequant: per_token}
    tiling: {single_core: [128, 256, 512], base: [128, 256, 128], cores: 4}
  exact: [workload]
- name: estimate-rope
  path: /v1/estimate
  body:
    chip: 910b2
    workload: {op: rope, dtype: half, shape: [64, 8, 128]}
    tiling: {tile: [1, 8, 128], cores: 32}
  exact: [workload]
- name: inspect
  path: /v1/inspect
  body:
    chip: ascend910b2
    files: &fill
      - path: op_kernel/fill.cpp
        text: |
          __global__ __aicore__ void fill(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
              GET_TILING_DATA(t, tiling);
              TPipe pipe;
              TBuf<TPosition::VECCALC> buf;
              pipe.InitBuffer(buf, t.share * sizeof(DTYPE_Y));
              GlobalTensor<DTYPE_Y> yGm;
              yGm.SetGlobalBuffer((__gm__ DTYPE_Y *)y);
              Duplicate(buf.Get<DTYPE_Y>(), (DTYPE_Y)1, t.share);
              PipeBarrier<PIPE_ALL>();
              DataCopy(yGm[GetBlockIdx() * t.share], buf.Get<DTYPE_Y>(), t.share);
          }
    values: {autoSync: 0}
    cases:
      - version: 1
        outputs: &y [{shape: [48, 16384], dtype: half}]
        host: {tiling_key: 0, block_dim: 48, workspace_bytes: 0, tiling_data: {share: 16384}}
  exact: [cases.outputs, cases.host, cases.coverage.complete, cases.tensors.name, cases.tensors.role,
          cases.tensors.size_bytes, cases.tensors.read_bytes, cases.tensors.written_bytes]
  skip: [findings]
- name: inspect-fault
  path: /v1/inspect
  body:
    chip: ascend910b2
    files: *fill
    cases:
      - outputs: *y
        host: {tiling_key: 0, block_dim: 48, workspace_bytes: 0, tiling_data: {share: 16896}}
      - {outputs: *y, host: {refused: too long}}
  exact: [cases.host]
  errors: [copy-out-of-bounds]
  skip: [findings, estimate, reason]
- name: inspect-without-host
  path: /v1/inspect
  body: {chip: ascend910b2, files: *fill, cases: [{outputs: *y}]}
  exact: [detail.loc]
- name: lint-race
  path: /v1/lint
  body:
    chip: ascend910b2
    values: {autoSync: 0, blockDim: 1}
    select: [error]
    files:
      - path: one.cpp
        text: |
          __global__ __aicore__ void one(GM_ADDR y) {
              LocalTensor<float> ub(TPosition::VECCALC, 0, 8);
              GlobalTensor<float> yGm;
              yGm.SetGlobalBuffer((__gm__ float *)y);
              Duplicate(ub, 1.0f, 8);
              DataCopy(yGm, ub, 8);
          }
  exact: [findings.rule, findings.severity, findings.line]
  skip: [fix]
