"""The options that describe a workload and a tiling, for every command that takes them."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Json = dict[str, Any]
_TILING_PANEL = "Tiling (for a search: the parts to keep)"


def _workload(text: str, *flags: str) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel="Workload", show_default=False)


def _tiling(text: str, *flags: str) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel=_TILING_PANEL, show_default=False)


Text = str | None
Flag = bool | None


def workload_options(
    op: Annotated[Text, typer.Argument(help="Such as add, softmax, fused or matmul.")] = None,
    shape: Annotated[Text, _workload("Such as 8192,8192.")] = None,
    dtype: Annotated[Text, _workload("Element type, such as float16.")] = None,
    cache: Annotated[Text, _workload("cold (default) or warm.")] = None,
    strides: Annotated[Text, _workload("Of an input that is a window, in elements.")] = None,
    offset_bytes: Annotated[Text, _workload("Where that window starts.")] = None,
    formula: Annotated[Text, _workload("fused: such as 'silu(x) * y'.")] = None,
    operand: Annotated[
        list[str] | None, _workload("fused: NAME=SHAPE, NAME=DTYPE or NAME=SHAPE:DTYPE.")
    ] = None,
    scalar: Annotated[list[str] | None, _workload("fused: NAME=VALUE, an argument.")] = None,
    epsilon: Annotated[Text, _workload("The norms.", "--epsilon", "--eps")] = None,
    smooth: Annotated[Flag, _workload("Row kernels: a factor per column.", "--smooth")] = None,
    activate_left: Annotated[
        Flag, _workload("swiglu: the half for silu.", "--activate-left/--no-activate-left")
    ] = None,
    k_shape: Annotated[Text, _workload("rope: the key's shape.")] = None,
    cos_shape: Annotated[Text, _workload("rope: the shape of cos and sin.")] = None,
    rotary_mode: Annotated[Text, _workload("rope: half or interleaved.")] = None,
    rotary_dim: Annotated[Text, _workload("rope: the elements of a head that rotate.")] = None,
    in_place: Annotated[Flag, _workload("rope: write over the inputs.", "--in-place")] = None,
    to: Annotated[Text, _workload("cast: the type. broadcast: the shape.")] = None,
    axes: Annotated[Text, _workload("sum: the axes to add up.")] = None,
    perm: Annotated[Text, _workload("permute: the new order of the axes.")] = None,
    shapes: Annotated[Text, _workload("cat: such as '256,64;256,128'.")] = None,
    axis: Annotated[Text, _workload("cat, gather, index_add, scatter, softmax, swiglu.")] = None,
    start: Annotated[Text, _workload("slice.")] = None,
    stop: Annotated[Text, _workload("slice.")] = None,
    step: Annotated[Text, _workload("slice.")] = None,
    before: Annotated[Text, _workload("pad: elements before each axis.")] = None,
    after: Annotated[Text, _workload("pad: elements after each axis.")] = None,
    value: Annotated[Text, _workload("pad, fill: the constant.")] = None,
    indices: Annotated[Text, _workload("gather, index_add, scatter: how many.")] = None,
    pattern: Annotated[Text, _workload("contiguous, permutation, random or hotspot.")] = None,
    into: Annotated[Text, _workload("load: ub or l1.")] = None,
    passes: Annotated[Text, _workload("load: how often.")] = None,
    shared: Annotated[Flag, _workload("load: every core reads it all.", "--shared")] = None,
    m: Annotated[Text, _workload("matmul.", "--m", "-m")] = None,
    n: Annotated[Text, _workload("matmul.", "--n", "-n")] = None,
    k: Annotated[Text, _workload("matmul.", "--k", "-k")] = None,
    batch: Annotated[Text, _workload("matmul, attention.")] = None,
    transpose_a: Annotated[Flag, _workload("matmul.", "--transpose-a")] = None,
    transpose_b: Annotated[Flag, _workload("matmul.", "--transpose-b")] = None,
    out_dtype: Annotated[Text, _workload("matmul.")] = None,
    bias: Annotated[Flag, _workload("matmul, add_rms_norm.", "--bias")] = None,
    b_layout: Annotated[Text, _workload("matmul: nd or nz.")] = None,
    dequant: Annotated[Text, _workload("matmul: per_tensor, per_channel or per_token.")] = None,
    b_dtype: Annotated[Text, _workload("matmul: int8 or int4, for quantised weights.")] = None,
    epilogue: Annotated[Text, _workload("matmul: a formula of c, such as 'gelu(c)'.")] = None,
    group_sizes: Annotated[Text, _workload("grouped_matmul: rows of each expert.")] = None,
    heads: Annotated[Text, _workload("attention: query heads.")] = None,
    kv_heads: Annotated[Text, _workload("attention: heads of K and V.")] = None,
    q_len: Annotated[Text, _workload("attention: queries in each sequence.")] = None,
    kv_len: Annotated[Text, _workload("attention: keys in each sequence.")] = None,
    head_dim: Annotated[Text, _workload("attention.")] = None,
    v_head_dim: Annotated[Text, _workload("attention: if it differs, as in MLA.")] = None,
    causal: Annotated[Flag, _workload("attention.", "--causal")] = None,
    page_size: Annotated[Text, _workload("attention: keys in a page of the KV cache.")] = None,
    layout: Annotated[Text, _workload("attention: BNSD, BSND or TND.")] = None,
    v_in_k: Annotated[
        Flag, _workload("attention: V is a part of K.", "--v-in-k/--no-v-in-k")
    ] = None,
) -> Json:
    """The workload as the routes take it. It is validated where it is used."""
    workload = _given(locals())
    if workload.pop("operand", None):
        workload["operands"] = dict(map(_operand, operand or ()))
    if workload.pop("scalar", None):
        workload["scalars"] = ";".join(scalar or ())
    return workload


def _operand(text: str) -> tuple[str, Json]:
    name, _, description = text.partition("=")
    if not description:
        raise ValueError(f"--operand {text!r}: write NAME=SHAPE, NAME=DTYPE or NAME=SHAPE:DTYPE")
    parts = filter(None, map(str.strip, description.split(":", 1)))
    return name.strip(), {"dtype" if part[0].isalpha() else "shape": part for part in parts}


def tiling_options(
    view: Annotated[Text, _tiling("The shape as the kernel walks it.")] = None,
    tile: Annotated[Text, _tiling("Elements per axis of the view.")] = None,
    cores: Annotated[Text, _tiling("Cores launched.")] = None,
    buffers: Annotated[Text, _tiling("Buffers per queue.")] = None,
    reduce_splits: Annotated[Text, _tiling("Cores that share one reduction.")] = None,
    l2_slices: Annotated[Text, _tiling("Slices that are finished in turn.")] = None,
    core_order: Annotated[Text, _tiling("same or staggered.")] = None,
    l2_bypass: Annotated[Flag, _tiling("Read past L2.", "--l2-bypass/--no-l2-bypass")] = None,
    nz_c0_stride: Annotated[Text, _tiling("Blocks between NZ column groups.")] = None,
    transpose: Annotated[Text, _tiling("permute: vector or nddma.")] = None,
    ub_offsets: Annotated[Text, _tiling("Byte address of each buffer.")] = None,
    single_core: Annotated[Text, _tiling("matmul: m,n,k per work item.")] = None,
    base: Annotated[Text, _tiling("matmul: m,n,k per Mmad.")] = None,
    step_k: Annotated[Text, _tiling("matmul: a,b.")] = None,
    l1_depth: Annotated[Text, _tiling("matmul: a,b.")] = None,
    split_k: Annotated[Flag, _tiling("matmul: cores share k.", "--split-k/--no-split-k")] = None,
    handoff: Annotated[Text, _tiling("matmul: gm or ub, from cube to vector cores.")] = None,
    workspace_stages: Annotated[Text, _tiling("matmul: blocks that can wait in GM.")] = None,
    vector_per_cube: Annotated[Text, _tiling("matmul: 1 or 2 vector cores.")] = None,
    block_q: Annotated[Text, _tiling("attention: rows of Q in a block.")] = None,
    block_kv: Annotated[Text, _tiling("attention: keys in a block.")] = None,
    pipeline_depth: Annotated[Text, _tiling("attention: blocks on their way at once.")] = None,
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
