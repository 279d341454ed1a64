"""The options that describe a workload and a tiling, for every command that takes them."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from app.cli.errors import UsageError

Json = dict[str, Any]
_TILING_PANEL = "Tiling (a search keeps the values that you give)"


def _workload(text: str, *flags: str) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel="Workload", show_default=False)


def _tiling(text: str, *flags: str) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel=_TILING_PANEL, show_default=False)


Text = str | None
Flag = bool | None


def workload_options(
    op: Annotated[
        Text, typer.Argument(help="The operation, such as add, softmax, fused or matmul.")
    ] = None,
    shape: Annotated[Text, _workload("The shape, such as 8192,8192.")] = None,
    dtype: Annotated[Text, _workload("The element type, such as float16.")] = None,
    cache: Annotated[
        Text, _workload("cold (default), or warm if the tensors were just used.")
    ] = None,
    strides: Annotated[
        Text, _workload("The strides in elements, if the input is a window of a larger tensor.")
    ] = None,
    offset_bytes: Annotated[Text, _workload("The offset of that window, in bytes.")] = None,
    formula: Annotated[Text, _workload("fused: the formula, such as 'silu(x) * y'.")] = None,
    operand: Annotated[
        list[str] | None,
        _workload("fused: an input, as NAME=SHAPE, NAME=DTYPE or NAME=SHAPE:DTYPE."),
    ] = None,
    scalar: Annotated[
        list[str] | None, _workload("fused: a scalar argument, as NAME=VALUE.")
    ] = None,
    epsilon: Annotated[Text, _workload("Norms: the epsilon.", "--epsilon", "--eps")] = None,
    smooth: Annotated[
        Flag, _workload("Row kernels: multiply each column by a smoothing factor.", "--smooth")
    ] = None,
    activate_left: Annotated[
        Flag,
        _workload(
            "swiglu: apply silu to the left half, not the right.",
            "--activate-left/--no-activate-left",
        ),
    ] = None,
    k_shape: Annotated[Text, _workload("rope: the shape of the key.")] = None,
    cos_shape: Annotated[Text, _workload("rope: the shape of cos and sin.")] = None,
    rotary_mode: Annotated[Text, _workload("rope: half or interleaved.")] = None,
    rotary_dim: Annotated[
        Text, _workload("rope: the number of elements of a head that are rotated.")
    ] = None,
    in_place: Annotated[Flag, _workload("rope: overwrite the inputs.", "--in-place")] = None,
    to: Annotated[Text, _workload("cast: the output type. broadcast: the output shape.")] = None,
    axes: Annotated[Text, _workload("sum: the axes to sum over.")] = None,
    perm: Annotated[Text, _workload("permute: the new order of the axes.")] = None,
    shapes: Annotated[Text, _workload("cat: the input shapes, such as '256,64;256,128'.")] = None,
    axis: Annotated[
        Text, _workload("cat, gather, index_add, scatter, softmax, swiglu: the axis.")
    ] = None,
    start: Annotated[Text, _workload("slice: the first index on each axis.")] = None,
    stop: Annotated[Text, _workload("slice: the end on each axis, which is not included.")] = None,
    step: Annotated[Text, _workload("slice: the step on each axis.")] = None,
    before: Annotated[Text, _workload("pad: elements before each axis.")] = None,
    after: Annotated[Text, _workload("pad: elements after each axis.")] = None,
    value: Annotated[Text, _workload("pad, fill: the value to write.")] = None,
    indices: Annotated[
        Text, _workload("gather, index_add, scatter: the number of indices.")
    ] = None,
    pattern: Annotated[
        Text, _workload("The pattern of the indices: contiguous, permutation, random or hotspot.")
    ] = None,
    into: Annotated[Text, _workload("load: the destination, ub or l1.")] = None,
    passes: Annotated[Text, _workload("load: how many times the tensor is read.")] = None,
    shared: Annotated[
        Flag, _workload("load: every core reads the whole tensor.", "--shared")
    ] = None,
    m: Annotated[Text, _workload("matmul: the rows of A and C.", "--m", "-m")] = None,
    n: Annotated[Text, _workload("matmul: the columns of B and C.", "--n", "-n")] = None,
    k: Annotated[Text, _workload("matmul: the length of the sum.", "--k", "-k")] = None,
    batch: Annotated[Text, _workload("matmul, attention: the batch size.")] = None,
    transpose_a: Annotated[
        Flag, _workload("matmul: A is stored transposed.", "--transpose-a")
    ] = None,
    transpose_b: Annotated[
        Flag, _workload("matmul: B is stored transposed.", "--transpose-b")
    ] = None,
    out_dtype: Annotated[Text, _workload("matmul: the type of C.")] = None,
    bias: Annotated[Flag, _workload("matmul, add_rms_norm: add a bias.", "--bias")] = None,
    b_layout: Annotated[Text, _workload("matmul: the format of B, nd or nz.")] = None,
    dequant: Annotated[Text, _workload("matmul: per_tensor, per_channel or per_token.")] = None,
    b_dtype: Annotated[Text, _workload("matmul: int8 or int4, for quantised weights.")] = None,
    epilogue: Annotated[Text, _workload("matmul: a formula of c, such as 'gelu(c)'.")] = None,
    group_sizes: Annotated[
        Text, _workload("grouped_matmul: the number of rows of each expert.")
    ] = None,
    heads: Annotated[Text, _workload("attention: the number of query heads.")] = None,
    kv_heads: Annotated[Text, _workload("attention: the number of K and V heads.")] = None,
    q_len: Annotated[Text, _workload("attention: the number of queries in each sequence.")] = None,
    kv_len: Annotated[Text, _workload("attention: the number of keys in each sequence.")] = None,
    head_dim: Annotated[Text, _workload("attention: the size of a head.")] = None,
    v_head_dim: Annotated[
        Text, _workload("attention: the head size of V, if it differs, as in MLA.")
    ] = None,
    causal: Annotated[Flag, _workload("attention: use a causal mask.", "--causal")] = None,
    page_size: Annotated[
        Text, _workload("attention: the number of keys in a page of the KV cache.")
    ] = None,
    layout: Annotated[Text, _workload("attention: BNSD, BSND or TND.")] = None,
    v_in_k: Annotated[
        Flag, _workload("attention: V is a part of K.", "--v-in-k/--no-v-in-k")
    ] = None,
) -> Json:
    """Return the workload in the form that the routes take. It is validated where it is used."""
    workload = _given(locals())
    if workload.pop("operand", None):
        workload["operands"] = dict(map(_operand, operand or ()))
    if workload.pop("scalar", None):
        workload["scalars"] = ";".join(scalar or ())
    return workload


def _operand(text: str) -> tuple[str, Json]:
    name, _, description = text.partition("=")
    if not description:
        raise UsageError(f"--operand {text!r}: write NAME=SHAPE, NAME=DTYPE or NAME=SHAPE:DTYPE")
    parts = filter(None, map(str.strip, description.split(":", 1)))
    return name.strip(), {"dtype" if part[0].isalpha() else "shape": part for part in parts}


def tiling_options(
    view: Annotated[Text, _tiling("The shape that the kernel iterates over.")] = None,
    tile: Annotated[
        Text, _tiling("The size of a tile on each axis of the view, in elements.")
    ] = None,
    cores: Annotated[Text, _tiling("The number of cores to launch (blockDim).")] = None,
    buffers: Annotated[
        Text, _tiling("The number of buffers in each queue. 2 is double buffering.")
    ] = None,
    reduce_splits: Annotated[Text, _tiling("The number of cores that share one reduction.")] = None,
    l2_slices: Annotated[
        Text, _tiling("The number of L2 slices, which are done one after another.")
    ] = None,
    core_order: Annotated[
        Text, _tiling("The order in which cores read shared data: same or staggered.")
    ] = None,
    l2_bypass: Annotated[
        Flag, _tiling("Read the inputs without keeping them in L2.", "--l2-bypass/--no-l2-bypass")
    ] = None,
    nz_c0_stride: Annotated[
        Text, _tiling("The stride between NZ column groups, in blocks.")
    ] = None,
    transpose: Annotated[
        Text, _tiling("permute: the unit that transposes, vector or nddma.")
    ] = None,
    pack_rows: Annotated[
        Text, _tiling("The copies that move narrow rows as one burst: none, loads, stores or both.")
    ] = None,
    ub_offsets: Annotated[Text, _tiling("The address of each buffer in UB, in bytes.")] = None,
    single_core: Annotated[
        Text, _tiling("matmul: m,n,k of one work item (singleCoreM, N, K).")
    ] = None,
    base: Annotated[Text, _tiling("matmul: m,n,k of one Mmad (baseM, N, K).")] = None,
    step_k: Annotated[Text, _tiling("matmul: stepKa,stepKb, as in TCubeTiling.")] = None,
    l1_depth: Annotated[Text, _tiling("matmul: depthA1,depthB1, as in TCubeTiling.")] = None,
    split_k: Annotated[
        Flag, _tiling("matmul: split k across cores.", "--split-k/--no-split-k")
    ] = None,
    handoff: Annotated[
        Text, _tiling("matmul: how results go from cube to vector cores, gm or ub.")
    ] = None,
    workspace_stages: Annotated[
        Text, _tiling("matmul: the number of result blocks that the workspace holds.")
    ] = None,
    vector_per_cube: Annotated[
        Text, _tiling("matmul: vector cores for each cube core, 1 or 2.")
    ] = None,
    block_q: Annotated[Text, _tiling("attention: the number of rows of Q in a block.")] = None,
    block_kv: Annotated[Text, _tiling("attention: the number of keys in a block.")] = None,
    pipeline_depth: Annotated[
        Text, _tiling("attention: the number of blocks in progress at the same time.")
    ] = None,
) -> Json:
    """The keys of a tiling that were given."""
    return _given(locals())


def _given(values: Json) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def grouped(**groups: Callable[..., Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command each group's options; its parameter of that name gets the group's result.

    @grouped(workload=workload_options)
    def command(workload: Json, chip: ChipOption) -> None: ...
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def run(**given: Any) -> None:
            results = {
                name: groups[name](**{key: given.pop(key) for key in keys})
                for name, keys in members.items()
            }
            command(**results, **given)

        parameters = [
            each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command, eval_str=True).parameters.items()
            for each in (members[name].values() if name in members else [own])
        ]
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate
