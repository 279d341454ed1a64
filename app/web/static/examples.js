// Workloads to start from, as the text of the form's fields.

export const DEFAULT_CHIP = "ascend910b2";

export const EXAMPLES = {
  Softmax: { op: "softmax", shape: "24,151936", dtype: "float32" },
  "Add + RMSNorm": {
    op: "fused",
    shape: "1000,5120",
    dtype: "bfloat16",
    formula: "s = x + r; y = s * rsqrt(mean(s * s) + 1e-6) * g",
    operands: "g: 5120",
  },
  RoPE: { op: "rope", shape: "4096,32,128", k_shape: "4096,8,128", dtype: "bfloat16" },
  "Unaligned add": { op: "add", shape: "1000,1001", dtype: "float16" },
  Matmul: { op: "matmul", m: "2000", n: "4096", k: "1024", dtype: "float16" },
  Attention: {
    op: "attention",
    heads: "32",
    kv_heads: "8",
    q_len: "2000",
    kv_len: "2000",
    head_dim: "128",
    causal: "true",
    dtype: "bfloat16",
  },
  Cat: { op: "cat", shapes: "4096,1000; 4096,24; 4096,3000", axis: "1", dtype: "float16" },
  Transpose: { op: "permute", shape: "3000,2000", perm: "1,0", dtype: "float16" },
  "Column sum": { op: "sum", shape: "8192,3000", axes: "0", dtype: "float32" },
  Embedding: { op: "gather", shape: "128000,4096", indices: "8192", dtype: "bfloat16" },
  Tiny: { op: "mul", shape: "3,50", dtype: "float16" },
  Huge: { op: "gelu", shape: "64,8192,28672", dtype: "bfloat16" },
};

/** What an operator needs, beyond a shape and a type, to give an answer as soon as it is chosen. */
export const STARTERS = {
  attention: { heads: "32", q_len: "1024", kv_len: "1024", head_dim: "128" },
  broadcast: { shape: "1,4096", to: "2048,4096" },
  cast: { to: "float32" },
  cat: { shapes: "4096,1000; 4096,3000", axis: "1" },
  fused: { formula: "silu(x) * y" },
  gather: { indices: "4096" },
  grouped_matmul: { group_sizes: "512,0,300,1236", n: "4096", k: "1024" },
  index_add: { indices: "4096" },
  matmul: { m: "2048", n: "4096", k: "1024" },
  pad: { shape: "2048,1000", after: "0,24" },
  permute: { shape: "2048,4096", perm: "1,0" },
  rope: { shape: "2048,32,128" },
  scatter: { indices: "256", pattern: "permutation" },
  slice: { shape: "2048,4096", stop: "2048,1000" },
  sum: { axes: "-1" },
};

export const STARTER_SHAPE = "2048,4096";

export const LINT_EXAMPLES = {
  "Wrong unit": { path: "crop.cpp", values: "" },
  "Run-time size": { path: "scale.cpp", values: "length=1000..1024" },
  "Tiling file": { path: "add.tiling.yaml", values: "" },
};

/** A kernel, and its saved cases. */
export const OPERATOR_EXAMPLE = ["relu.cpp", "relu.jsonl"];
