"""The values, other than the body, for the template of a kernel that uses the vendor's
Matmul API.
"""

from __future__ import annotations

from cost_model.isa import c_type
from cost_model.program import Program
from cost_model.tiling import Candidates
from cost_model.workloads import Matmul, cube_tiling, library_options

HOST_TYPES = {
    "float16": "FLOAT16",
    "bfloat16": "BF16",
    "float32": "FLOAT",
    "int8": "INT8",
    "int32": "INT32",
}
_DEQUANT_TYPES: dict[str | None, str] = {"per_tensor": "SCALAR", "per_channel": "TENSOR"}


def matmul_parts(matmul: Matmul, candidates: Candidates, program: Program) -> dict[str, object]:
    dtypes = {"bias": matmul.accumulator_dtype()} | {t.name: t.dtype for t in matmul.tensors()}
    if program.groups[1:]:
        dtypes["c"] = matmul.accumulator_dtype()  # The vector cores get the accumulators.
    dtypes = {name: dtypes[name] for name in ("a", "b", "c", "bias")}
    _, single_m, single_n, _ = candidates.tile
    sizes = {"M": matmul.m, "N": matmul.n, "K": matmul.k}
    return {
        "matmul": matmul,
        "sizes": sizes | {"SINGLE_M": single_m, "SINGLE_N": single_n},
        "c_types": {name: c_type(dtype) for name, dtype in dtypes.items()},
        "host_types": {name: HOST_TYPES[dtype] for name, dtype in dtypes.items()},
        "fields": cube_tiling(matmul, candidates, program),
        "dequant_type": _DEQUANT_TYPES.get(matmul.fixpipe_scales()),
        "options": library_options(matmul, program),
    }
