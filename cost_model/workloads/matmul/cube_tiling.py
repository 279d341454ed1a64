"""A matmul tiling under the vendor's names: TCubeTiling, and the moves out of L1 and L0C."""

from __future__ import annotations

from typing import Any, NamedTuple

from cost_model.chips import Chip
from cost_model.copies import read_call, validate
from cost_model.dtypes import FLOAT8, bits_of, block_elements, size_of
from cost_model.isa import FRACTAL_BYTES, FRACTAL_ROWS, SIGNED_OUTPUT_BIT, U16, apis
from cost_model.numeric import ceil_div, round_up
from cost_model.program import Program, Transfer
from cost_model.tiling import Candidates
from cost_model.workloads.matmul.cube_calls import CubeCall, CubeSetup
from cost_model.workloads.matmul.definition import Product
from cost_model.workloads.matmul.sides import K, M, N, Side, sides, stays_in_l1

_QUANT_MODES = {
    ("float32", "float16"): "F322F16",
    ("float32", "bfloat16"): "F322BF16",
    ("int32", "float16"): "DEQF16",
    ("int32", "int8"): "REQ8",
}


def cube_setup(matmul: Product, chip: Chip, candidates: Candidates, program: Program) -> CubeSetup:
    a, b = sides(matmul, candidates)
    base_k, k = int(candidates.base[2]), int(candidates.tile[K])
    loads = (_load_data(chip, _Block.of(matmul, side, base_k, k)) for side in (a, b))
    fixpipe = _fixpipe(matmul, a, b, next(t for t in program.transfers if t.src == "l0c"))
    return CubeSetup(
        tiling=cube_tiling(matmul, candidates, program),
        load_data=tuple(load for load in loads if load and _is_legal(chip, load)),
        fixpipe=fixpipe if fixpipe and _is_legal(chip, fixpipe) else None,
    )


def _is_legal(chip: Chip, call: CubeCall) -> bool:
    return not validate(read_call(chip, call.api, call.dtype, call.src, call.dst, call.params))


def cube_tiling(matmul: Product, candidates: Candidates, program: Program) -> dict[str, int]:
    """The TCubeTiling of one L2 slice and one part of k.

    With groups, or with more work items than cores, it describes one work item.
    """
    nest = program.nest
    a, b = sides(matmul, candidates)
    down, across = nest.slice_tiles, nest.counts[N]
    if down * across > nest.cores or nest.segments:
        down = across = 1
    sets = {buffer.memory: buffer.sets for buffer in program.buffers}
    a_stays, _ = stays_in_l1(matmul, candidates, (a, b))
    fields = {
        "usedCoreNum": down * across,
        "M": min(down * a.item, nest.view[M]),
        "N": min(across * b.item, nest.view[N]),
        "Ka": candidates.tile[K],
        "Kb": candidates.tile[K],
        "singleCoreM": a.item,
        "singleCoreN": b.item,
        "singleCoreK": candidates.tile[K],
        "baseM": a.base,
        "baseN": b.base,
        "baseK": candidates.base[2],
        "depthA1": a.depth,
        "depthB1": b.depth,
        "stepM": 1,
        "stepN": 1,
        "stepKa": a.step,
        "stepKb": b.step,
        "isBias": matmul.bias,
        "iterateOrder": a_stays and b.blocks > 1,
        "dbL0A": sets["l0a"],
        "dbL0B": sets["l0b"],
        "dbL0C": sets["l0c"],
    }
    return {name: int(value) for name, value in fields.items()}


class LibraryOptions(NamedTuple):
    """The options of the Matmul API that are not in TCubeTiling."""

    staggered: bool
    long_rows: bool
    """Whether a row is too long for the pitch field of the plain copy."""
    scales: bool
    """Whether Fixpipe narrows an integer result that has no scales of its own."""


def library_options(matmul: Product, program: Program) -> LibraryOptions:
    longest = max(tensor.shape[-1] for tensor in matmul.tensors()[:2])
    scales = matmul.dtype == "int8" and matmul.result_dtype() != "int32" and not matmul.dequant
    return LibraryOptions(program.nest.staggered, longest > U16, scales)


class _Block(NamedTuple):
    """One operand's base block.

    L1 holds it in NZ with the same order of axes as GM, and L0 needs k innermost.
    """

    operand: str
    dtype: str
    is_turned: bool
    """Whether k runs down the rows in L1, so that the load must transpose."""
    width: int
    """Elements along m or n."""
    k: int
    l1_pitch: int
    """Fractals from one column group to the next."""

    @classmethod
    def of(cls, matmul: Product, side: Side, base_k: int, k: int) -> _Block:
        width = int(min(side.base, side.item))
        rows = width if side.k_is_inner else min(int(side.step) * base_k, k)
        pitch = ceil_div(rows, FRACTAL_ROWS)
        dtype = "int8" if matmul.dtype in FLOAT8 else matmul.dtype  # A load only moves the bytes.
        return cls(side.name, dtype, not side.k_is_inner, width, min(base_k, k), pitch)

    @property
    def wide(self) -> int:
        """Fractals in L0 along m or n."""
        return ceil_div(self.width, FRACTAL_ROWS)

    @property
    def deep(self) -> int:
        """Fractals in L0 along k."""
        return ceil_div(self.k, block_elements(self.dtype))

    def load(
        self, api: str, params: dict[str, Any], issues: int = 1, steps: tuple[int, int] = (0, 0)
    ) -> CubeCall:
        """`steps` are in fractals, source first."""
        return CubeCall(
            operand=self.operand,
            api=api,
            dtype=self.dtype,
            src="l1",
            dst=f"l0{self.operand}",
            params=params,
            issues=issues,
            src_step_bytes=steps[0] * FRACTAL_BYTES,
            dst_step_bytes=steps[1] * FRACTAL_BYTES,
        )


def _load_data(chip: Chip, block: _Block) -> CubeCall | None:
    """The LoadData call that the vendor's Matmul and LoadData samples use.

    None if they have no such case.
    """
    size = size_of(block.dtype)
    if block.is_turned and size == 1 and (block.l1_pitch % 2 or 2 * block.deep > block.l1_pitch):
        return None  # Bytes are transposed in squares of 32 rows, and L1 must hold whole squares.
    if apis.LOAD_2D_V2 in chip.arch.copies.paths:
        return _load_2d_v2(block)
    if not block.is_turned or size == 2:
        return _load_2d(block)
    return _transpose_bytes(block) if size == 1 else _transpose_floats(block)


def _load_2d_v2(block: _Block) -> CubeCall:
    """The load for 950, where L0A and L0B both keep the fractals along m or n adjacent."""
    down, across, issues = block.wide, block.deep, 1
    if block.is_turned:
        down = ceil_div(block.k, FRACTAL_ROWS)
        across = ceil_div(block.wide * FRACTAL_ROWS, block_elements(block.dtype))
        if size_of(block.dtype) == 1:
            down, issues = 2, block.deep
    params = {
        "mStartPosition": 0,
        "kStartPosition": 0,
        "mStep": down,
        "kStep": across,
        "srcStride": block.l1_pitch,
        "dstStride": block.wide,
        "ifTranspose": block.is_turned,
    }
    return block.load(apis.LOAD_2D_V2, params, issues, (2, block.wide) if issues > 1 else (0, 0))


def _load_2d(block: _Block) -> CubeCall:
    """A 2D load. Each call fills one contiguous part of L0: along k in L0A, and along n in L0B."""
    is_a = block.operand == "a"
    repeats, issues = (block.deep, block.wide) if is_a else (block.wide, block.deep)
    within, between = (1, block.l1_pitch) if is_a == block.is_turned else (block.l1_pitch, 1)
    params = {
        "startIndex": 0,
        "repeatTimes": repeats,
        "srcStride": within,
        "dstGap": 0,
        "ifTranspose": block.is_turned,
    }
    return block.load(apis.LOAD_2D, params, issues, (between, repeats))


def _transpose_bytes(block: _Block) -> CubeCall | None:
    """A transposing load of 1-byte elements. Each repeat transposes a square of two fractals."""
    squares, deep = ceil_div(block.wide, 2), block.deep
    if block.operand == "a":
        params = {"repeatTimes": deep, "srcStride": 1, "dstGap": 0, "dstFracGap": deep - 1}
        return block.load(apis.LOAD_TRANSPOSE, params, squares, (block.l1_pitch, 2 * deep))
    if block.wide % 2:
        return None  # The result in L0B would be wider than the block.
    params = {
        "repeatTimes": squares,
        "srcStride": block.l1_pitch // 2,
        "dstGap": 1,
        "dstFracGap": 0,
    }
    return block.load(apis.LOAD_TRANSPOSE, params, deep, (2, block.wide))


def _transpose_floats(block: _Block) -> CubeCall | None:
    """A transposing load of floats, which are read as an image with a 1 x 1 filter.

    LoadDataWithTranspose cannot read floats from NZ.
    """
    if block.operand == "a" and block.deep % 2:
        return None  # The result in L0A would be longer along k than the block.
    channels = round_up(block.width, block_elements(block.dtype))
    params = {
        "padList": [0, 0, 0, 0],
        "l1H": 1,
        "l1W": block.l1_pitch * FRACTAL_ROWS,
        "channelSize": channels,
        "kExtension": channels,
        "mExtension": round_up(block.k, FRACTAL_ROWS),
        "enTranspose": True,
    }
    return block.load(apis.LOAD_3D_V2, params)


def _fixpipe(matmul: Product, a: Side, b: Side, store: Transfer) -> CubeCall | None:
    """The Fixpipe call for one block. Its `deqScalar` means a scale of 1."""
    source, target = matmul.accumulator_dtype(), store.dtype
    scales = matmul.fixpipe_scales() if store.operand == "c" else None
    if store.dst != "gm" or (scales and source != "int32"):
        return None
    rows = min(a.base, a.item)
    params: dict[str, Any] = {
        "nSize": min(b.base, b.item),
        "mSize": rows,
        "srcStride": round_up(rows, FRACTAL_ROWS),
        "dstStride": store.dims[1].gm_stride,
        "reluEn": False,
        "quantPre": "V" * (scales == "per_channel") + _QUANT_MODES.get((source, target), "NoQuant"),
    }
    if source == "int32" and target != source and scales != "per_channel":
        sign = SIGNED_OUTPUT_BIT * (target == "int8")
        params["deqScalar"] = bits_of(1.0, "float32") | sign
    return CubeCall(
        operand=store.operand,
        api=apis.FIXPIPE,
        dtype=target,
        src="l0c",
        dst="gm",
        params=params,
        issues=1,
    )
