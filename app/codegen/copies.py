"""The copies between GM and a local buffer, for a tile whose size may be known only at run time.

Axes that are contiguous on both sides merge, from the innermost outward. The first group is the
burst, the next the call's rows, and the rest are loops: the grouping that the model prices.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from app.codegen.buffers import Local
from app.codegen.expr import Expr, Value, divide_up, larger, named, of, round_up, smaller
from app.codegen.literals import c_type, literal
from app.codegen.nest import Window, axis_names
from app.codegen.source import Lines, Scope, block, dot, in_pieces, loop, nested
from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.errors import InputError
from cost_model.plan import MAX_BURSTS, Access, Dim

_MAX_UINT16 = 2**16 - 1
_MAX_UINT32 = 2**32 - 1
_LOOP_MODE_AXES = 2


class Axis(NamedTuple):
    """Strides are in elements."""

    extent: Expr
    gm_stride: Expr
    local_stride: int
    indexed: bool = False


class Transfer(NamedTuple):
    """One operand's part of one tile."""

    access: Access
    gm_offset: Expr
    local: Local
    axes: tuple[Axis, ...]
    left_padding: Expr = Expr()
    """Elements between the block that `local` starts at and the data."""

    @property
    def is_load(self) -> bool:
        return self.access.src == "gm"

    @property
    def block_elements(self) -> int:
        return BLOCK_BYTES // self.local.size

    def moved(self, indices: list[Expr], axes: tuple[Axis, ...]) -> Transfer:
        """At those indices of those axes."""
        return self._replace(
            gm_offset=self.gm_offset + dot(indices, [axis.gm_stride for axis in axes]),
            local=self.local.at(dot(indices, [axis.local_stride for axis in axes])),
        )

    def ends(self) -> str:
        """The destination and the source."""
        gm = f"{self.access.operand}Gm" + (
            "" if self.gm_offset.equals(0) else f"[{self.gm_offset}]"
        )
        return f"{self.local}, {gm}" if self.is_load else f"{gm}, {self.local}"

    def gaps(self, gm: str, local: str) -> str:
        """Two fields in the order source, destination."""
        return f"{gm}, {local}" if self.is_load else f"{local}, {gm}"


def transfer_of(access: Access, local: Local, window: Window) -> Transfer:
    places = [_place(dim, window) for dim in access.dims]
    offset = dot([start for start, _ in places], [dim.gm_stride for dim in access.dims])
    axes = tuple(
        Axis(extent, of(dim.gm_stride), dim.local_stride, dim.indexed)
        for (_, extent), dim in zip(places, access.dims, strict=True)
    )
    return Transfer(access, offset + access.offset_bytes // size_of(access.dtype), local, axes)


def _place(dim: Dim, window: Window) -> tuple[Expr, Expr]:
    if dim.axis is None or dim.gm_stride == dim.local_stride == 0:
        return Expr(), of(dim.size)
    start, extent = window.starts[dim.axis], window.extents[dim.axis]
    if dim.indexed:
        return Expr(), extent
    return start // dim.per * dim.step, (divide_up(extent, dim.per) - 1) * dim.step + 1


def padded_load(chip: Chip, access: Access, local: Local, window: Window) -> Lines:
    """Load the part of the input that a tile of the padded output overlaps, if there is any."""
    scope = Scope()
    starts, extents, insets, tests = [], [], [], []
    if access.fill and local.size == 8:
        raise InputError(
            "workload.value", f"is {access.fill:g}, but copies pad 8-byte types only with 0"
        )
    for axis, dim in enumerate(access.dims):
        names = axis_names(len(access.dims), axis)
        start, extent = window.starts[axis], window.extents[axis]
        low = scope.define(f"{names.start}In", larger(start - dim.shift, 0))
        high = smaller(start + extent - dim.shift, dim.size)
        inside = extent if dim.shift == 0 and high.equals(start + extent) else high - low
        inside = scope.define(f"{names.extent}In", inside)
        if dim.shift >= extent.most or start.most >= dim.shift + dim.size:
            tests.append(f"{inside} > 0")
        starts.append(low)
        extents.append(inside.within(1, dim.tile))
        insets.append((low + dim.shift - start).within(0, extent.most - 1))
    transfer = transfer_of(access, local, Window(tuple(starts), tuple(extents)))
    left = scope.define("left", insets[-1] % transfer.block_elements)
    inset = dot([*insets[:-1], insets[-1] - left], [dim.local_stride for dim in access.dims])
    lines = copy(chip, transfer._replace(local=local.at(inset), left_padding=left))
    return scope.around(block(f"if ({' && '.join(tests)})", lines) if tests else lines)


def copy(chip: Chip, transfer: Transfer) -> Lines:
    axes = transfer.axes
    if transfer.access.engine == "nddma":
        return _nddma(transfer)
    if transfer.access.engine == "nd2nz":
        return _nd2nz(chip, transfer)
    if any(axis.indexed for axis in axes):
        return _by_index(chip, transfer)
    *outer, burst = _merged(axes)
    if any(axis.local_stride % transfer.block_elements for axis in outer):
        raise InputError(
            "workload.strides",
            f"the elements of {transfer.access.operand} lie apart in GM, and no copy can pack them "
            "into UB; copy the window to a dense tensor first",
        )
    rows = Axis(Expr(1), burst.extent, 0)
    if outer and _fits_gap(chip, transfer, outer[-1], burst.extent):
        rows = outer.pop()

    def calls(at: Transfer) -> Lines:
        return in_pieces(
            "first",
            rows.extent,
            MAX_BURSTS,
            lambda first, count: _call(
                chip, at.moved([first], (rows,)), rows._replace(extent=count), burst.extent
            ),
        )

    if outer and _may_use_loop_mode(chip, transfer, outer[:-_LOOP_MODE_AXES], rows):
        inner, outer = outer[-_LOOP_MODE_AXES:], outer[:-_LOOP_MODE_AXES]
        return _in_loop_mode(transfer, inner, _looped(transfer, outer, calls))
    return _looped(transfer, outer, calls)


def _looped(transfer: Transfer, axes: list[Axis], body: Callable[[Transfer], Lines]) -> Lines:
    counts = [axis.extent for axis in axes]
    return nested(counts, lambda indices: body(transfer.moved(indices, tuple(axes))))


def _merged(axes: tuple[Axis, ...]) -> list[Axis]:
    """The fewest axes, of which the last is contiguous."""
    merged = [Axis(Expr(1), Expr(1), 1)]
    for axis in reversed([axis for axis in axes if axis.extent.most > 1]):
        inner = merged[0]
        in_gm, in_local = inner.gm_stride * inner.extent, inner.extent * inner.local_stride
        if in_gm.equals(axis.gm_stride) and in_local.equals(axis.local_stride):
            merged[0] = inner._replace(extent=axis.extent * inner.extent)
        else:
            merged.insert(0, axis)
    return merged


def _fits_gap(chip: Chip, transfer: Transfer, rows: Axis, burst: Expr) -> bool:
    """Only the 950 has wide gaps, and negative ones for loads of rows that overlap."""
    if rows.gm_stride.most < burst.most:
        return chip.arch.id == "3510" and transfer.is_load
    most = 2**40 - 1 if chip.arch.id == "3510" else _MAX_UINT32
    return (rows.gm_stride - burst).most * transfer.local.size <= most


def _call(chip: Chip, transfer: Transfer, rows: Axis, burst: Expr) -> Lines:
    """DataCopy where everything is whole blocks, and DataCopyPad otherwise."""
    per_block, name = transfer.block_elements, transfer.access.operand
    filled = transfer.left_padding + burst
    gm_gap = local_gap = Expr()
    if rows.extent.most > 1:
        gm_gap = rows.gm_stride - burst
        local_gap = (of(rows.local_stride) - filled) // per_block
    count = rows.extent.as_field("uint16_t")
    whole = all(each.is_multiple_of(per_block) for each in (burst, gm_gap, transfer.left_padding))
    if whole and rows.extent.most == 1:
        return [f"AscendC::DataCopy({transfer.ends()}, {burst});"]
    if whole and gm_gap.least >= 0 and gm_gap.most // per_block <= _MAX_UINT16:
        gaps = transfer.gaps(
            (gm_gap // per_block).as_field("uint16_t"), local_gap.as_field("uint16_t")
        )
        length = (burst // per_block).as_field("uint16_t")
        return [
            f"const AscendC::DataCopyParams {name}Params{{{count}, {length}, {gaps}}};",
            f"AscendC::DataCopy({transfer.ends()}, {name}Params);",
        ]
    gap_type = "int64_t" if chip.arch.id == "3510" else "uint32_t"
    gaps = transfer.gaps(_bytes(transfer, gm_gap, gap_type), local_gap.as_field(gap_type))
    length = _bytes(transfer, burst, "uint32_t")
    padding = f", {_padding(transfer, filled)}" if transfer.is_load else ""
    return [
        f"const AscendC::DataCopyExtParams {name}Params{{{count}, {length}, {gaps}, 0}};",
        f"AscendC::DataCopyPad({transfer.ends()}, {name}Params{padding});",
    ]


def _bytes(transfer: Transfer, elements: Expr, field_type: str) -> str:
    """With sizeof, so that a reader sees the unit, unless it is negative: sizeof is unsigned."""
    if elements.least < 0 or elements.most == 0:
        return (elements * transfer.local.size).as_field(field_type)
    code = f"{elements.as_factor()} * sizeof({c_type(transfer.local.dtype)})".removeprefix("1 * ")
    return code if elements.is_fixed else f"static_cast<{field_type}>({code})"


def _padding(transfer: Transfer, filled: Expr) -> str:
    """A2 writes the pad value only where padding is asked for, so ask for it up to the block."""
    dtype, fill = transfer.local.dtype, transfer.access.fill
    fields = ""
    if fill is not None or transfer.access.fills_blocks:
        right = round_up(filled, transfer.block_elements) - filled
        sides = ", ".join(side.as_field("uint8_t") for side in (transfer.left_padding, right))
        fields = f"true, {sides}, {_pad_value(fill, dtype) if fill else 0}"
    return f"AscendC::DataCopyPadExtParams<{c_type(dtype)}>{{{fields}}}"


def _pad_value(value: float, dtype: str) -> str:
    """The vendor documents its own Cast as the way to a bfloat16 scalar."""
    return (
        f"AscendC::Cast({literal(value, 'float32')})"
        if dtype == "bfloat16"
        else literal(value, dtype)
    )


def _may_use_loop_mode(chip: Chip, transfer: Transfer, loops: list[Axis], rows: Axis) -> bool:
    """Loop mode wants every call to start on a block in GM too."""
    steps = [transfer.gm_offset, *(axis.gm_stride for axis in loops)]
    steps += [rows.gm_stride] if rows.extent.most > MAX_BURSTS else []
    aligned = all(step.is_multiple_of(transfer.block_elements) for step in steps)
    return chip.has("loop_mode") and aligned


def _in_loop_mode(transfer: Transfer, axes: list[Axis], calls: Lines) -> Lines:
    size, name = transfer.local.size, transfer.access.operand
    inner, outer = (*reversed(axes), Axis(Expr(1), Expr(), 0))[:_LOOP_MODE_AXES]
    fields = [axis.extent.as_field("uint32_t") for axis in (inner, outer)]
    fields += [
        transfer.gaps((axis.gm_stride * size).as_field("uint64_t"), str(axis.local_stride * size))
        for axis in (inner, outer)
    ]
    path = f"AscendC::DataCopyMVType::{'OUT_TO_UB' if transfer.is_load else 'UB_TO_OUT'}"
    return [
        f"const AscendC::LoopModeParams {name}Loops{{{', '.join(fields)}}};",
        f"AscendC::SetLoopModePara({name}Loops, {path});",
        *calls,
        f"AscendC::ResetLoopModePara({path});",
    ]


def _by_index(chip: Chip, transfer: Transfer) -> Lines:
    *outer, chosen, row = transfer.axes

    def one_row(at: Transfer, position: Expr) -> Lines:
        one = at._replace(
            gm_offset=at.gm_offset + named("index", 0, _MAX_UINT32) * chosen.gm_stride,
            local=at.local.at(position * chosen.local_stride),
            axes=(row,),
        )
        return [f"const int64_t index = indicesLocal.GetValue({position});", *copy(chip, one)]

    return _looped(transfer, outer, lambda at: loop("r", chosen.extent, lambda r: one_row(at, r)))


def _nddma(transfer: Transfer) -> Lines:
    axes = [axis for axis in reversed(transfer.axes) if axis.extent.most > 1] or [transfer.axes[-1]]
    arrays: list[list[Value | str]] = [
        [axis.gm_stride for axis in axes],
        [axis.local_stride for axis in axes],
        [axis.extent.as_field("uint32_t") for axis in axes],
        [0] * len(axes),
        [0] * len(axes),
    ]
    loops = ", ".join(f"{{{', '.join(map(str, array))}}}" for array in arrays)
    kind, name = f"{c_type(transfer.local.dtype)}, {len(axes)}", transfer.access.operand
    return [
        f"const AscendC::NdDmaLoopInfo<{len(axes)}> {name}Loops{{{loops}}};",
        f"const AscendC::NdDmaParams<{kind}> {name}Params{{{name}Loops, 0}};",
        f"AscendC::DataCopy<{kind}>({transfer.ends()}, {name}Params);",
    ]


def _nd2nz(chip: Chip, transfer: Transfer) -> Lines:
    *outer, columns = transfer.axes
    rows = outer.pop() if outer else Axis(Expr(1), Expr(1), 0)
    group_blocks = round_up(of(rows.extent.most), 16)
    # A2 holds the row pitch in 16 bits, so longer rows go one at a time.
    wraps = rows.gm_stride.most > _MAX_UINT16 and chip.arch.id != "3510"
    if wraps or rows.gm_stride.equals(0):
        outer.append(rows._replace(local_stride=transfer.block_elements))
        rows = Axis(Expr(1), of(columns.extent.most), 0)
    sizes = ", ".join(axis.extent.as_field("uint16_t") for axis in (rows, columns))
    name = f"{transfer.access.operand}Params"
    fields = f"1, {sizes}, 0, {rows.gm_stride}, {group_blocks}, 1, 0"
    return [
        f"const AscendC::Nd2NzParams {name}{{{fields}}};",
        *_looped(transfer, outer, lambda at: [f"AscendC::DataCopy({at.ends()}, {name});"]),
    ]
