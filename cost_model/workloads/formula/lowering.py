"""Give a scheduled formula its sizes: buffers, copies and vector calls for a batch of tiles."""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import product

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, block_elements, size_of
from cost_model.errors import InputError
from cost_model.isa import instruction
from cost_model.numeric import Int, always, ceil_div, maximum, round_up
from cost_model.program import (
    Block,
    Body,
    Buffer,
    Check,
    Dim,
    Each,
    Form,
    LoopNest,
    Node,
    Program,
    Purpose,
    Role,
    Sync,
    Transfer,
)
from cost_model.workloads import layout
from cost_model.workloads.formula.calls import BRCB_ROWS, Calls, lane_bytes
from cost_model.workloads.formula.expression import Graph
from cost_model.workloads.formula.labels import labels_of
from cost_model.workloads.formula.schedule import LocalValue, Phase, Schedule
from cost_model.workloads.formula.selection import Selection, TileOperand
from cost_model.workloads.tensors import Tensor
from cost_model.workloads.views import Axes

_COMPARE_ELEMENTS = 128
"""Compare works on whole repeats only, so its buffers are rounded up to this."""


@lru_cache(maxsize=256)
def varies(view: Axes, strides: Axes) -> tuple[bool, ...]:
    return tuple(stride != 0 or size == 1 for size, stride in zip(view, strides, strict=True))


@lru_cache(maxsize=256)
def form_of(view: Axes, strides: Axes) -> Form:
    """The form of an operand's buffer. An axis of length 1 never counts as a broadcast."""
    outer = [stride != 0 for size, stride in zip(view[:-1], strides, strict=False) if size != 1]
    by_row = not outer or outer[-1]
    if varies(view, strides)[-1]:
        return "tile" if by_row else "row"
    return "column" if by_row else "scalar"


@lru_cache(maxsize=256)
def _schedule(
    chip: Chip,
    graph: Graph,
    operands: tuple[TileOperand, ...],
    row_length: int,
    resident: frozenset[str],
    one_pass: bool,
    split: bool,
    down_columns: bool,
) -> Schedule:
    by_name = {each.name: each for each in operands}
    selection = Selection(chip, graph, by_name, row_length, down_columns=down_columns)
    return Schedule(selection, resident, one_pass=one_pass, split=split)


class Lowering:
    """`tensors` are the graph's inputs and outputs, with their strides over the nest's view."""

    def __init__(
        self, chip: Chip, graph: Graph, tensors: list[Tensor], nest: LoopNest, sets: int
    ) -> None:
        self.chip, self.graph, self.nest, self.sets = chip, graph, nest, sets
        self.buffers: dict[str, Buffer] = {}
        self._shapes: dict[tuple[Form, str], tuple[Int, tuple[Int, ...]]] = {}
        self._exchanged: dict[LocalValue, Int] = {}
        """Where each total that cores share lies in the workspace."""
        self._used_workspace: Int = 0
        self.tensors = {tensor.name: tensor for tensor in tensors}
        self.forms = {tensor.name: form_of(nest.view, tensor.strides) for tensor in tensors}
        self.down_columns = nest.reduced == (len(nest.view) - 2,)
        along = -2 if self.down_columns else -1
        whole_rows = always(nest.tile[along] == nest.view[along])
        self.schedule = _schedule(
            chip,
            graph,
            tuple(TileOperand(each.name, each.dtype, self.forms[each.name]) for each in tensors),
            nest.view[along] if graph.reduces else 1,
            frozenset(each.name for each in tensors if self._resident(each, whole_rows)),
            whole_rows or not graph.reduces,
            not always(nest.reduce_splits == 1),
            self.down_columns,
        )
        operations = [each for phase in self.schedule.phases for each in phase.operations]
        compares = any(each.dst.form == "mask" for each in operations)
        self.granule = _COMPARE_ELEMENTS if compares else 1
        self.rows = layout.rows_of(nest.tile)
        self.local = self._layout(tensors, graph)
        self._labels = labels_of(self.schedule) if nest.is_dynamic else None

    def _resident(self, tensor: Tensor, whole_rows: bool) -> bool:
        """Whether every tile needs the same piece of the operand, which is then loaded once for
        each core.
        """
        form = self.forms[tensor.name]
        if tensor.is_output or not (form == "scalar" or (form == "row" and whole_rows)):
            return False
        outer = zip(self.nest.view[:-1], tensor.strides, strict=False)
        return all(size == 1 or step == 0 for size, step in outer)

    def _layout(self, tensors: list[Tensor], graph: Graph) -> layout.Layout:
        align = max(block_elements(tensor.dtype) for tensor in tensors)
        if not graph.reduces and all(form == "tile" for form in self.forms.values()):
            return layout.packed(self.nest, align, [tensor.strides for tensor in tensors])
        if self.nest.view[-1] != 1 and any(tensor.strides[-1] not in (0, 1) for tensor in tensors):
            raise InputError(
                "workload.strides",
                "must end in 1 if the formula reduces or broadcasts; copy the window to a dense "
                "tensor first",
            )
        return layout.padded(self.nest.tile, align)

    def program(self) -> Program:
        phases = self.schedule.phases
        moved: dict[Role, dict[str, str]] = {
            "input": {name: phase.each for phase in phases for name in phase.loads},
            "output": {name: phase.each for phase in phases for name in phase.stores},
        }
        for (role, levels), (name, tensor) in product(moved.items(), self.tensors.items()):
            if name in levels:
                own = self.graph.buffer_of(name) if role == "output" else name
                sets = self.sets if levels[name] == "tile" else 1
                self.buffers[own] = self._buffer(own, role, self.forms[name], tensor.dtype, sets)
        for each in self.schedule.temporaries:
            self.buffers[each.buffer] = self._buffer(
                each.buffer, "temporary", each.form, each.dtype
            )
        first = [node for phase in phases if phase.each == "core" for node in self._nodes(phase)]
        unit: list[Node] = []
        passes = [phase for phase in phases if phase.each == "tile"]
        for phase in phases:
            if phase.each == "tile":
                tiles = Each("tile", self._nodes(phase))
                title = f"Pass {passes.index(phase) + 1} of {len(passes)} over the rows."
                unit.append(Block((tiles,), title) if len(passes) > 1 else tiles)
            elif phase.each == "reduction":
                unit += self._nodes(phase)
        body = (*([Block(tuple(first))] if first else []), Each("unit", tuple(unit)))
        workspace = [layout.workspace(v.dtype, self._used_workspace) for v in self._exchanged][:1]
        return Program.over(
            self.nest,
            tuple(self.buffers.values()),
            body,
            tensors=tuple(workspace),
            checks=self._checks(),
        )

    def _buffer(self, name: str, role: Role, form: Form, dtype: str, sets: int = 1) -> Buffer:
        if (form, dtype) not in self._shapes:
            self._shapes[form, dtype] = self._shape(form, dtype)
        size_bytes, strides = self._shapes[form, dtype]
        return Buffer(name, role, dtype, size_bytes, sets, form, strides=strides)

    def _shape(self, form: Form, dtype: str) -> tuple[Int, tuple[Int, ...]]:
        """The bytes and the strides of a buffer."""
        if form in ("blocks", "block"):
            total = round_up(self.rows if form == "blocks" else 1, BRCB_ROWS) * BLOCK_BYTES
        elif form == "lanes":
            total = self.rows * lane_bytes(self.nest.tile[-1], dtype)
        elif form == "mask":
            total = round_up(ceil_div(self.local.elements, 8), BLOCK_BYTES)
        elif form == "raw":
            pitch = self._partial_elements(dtype)
            return pitch * size_of(dtype) * self.nest.reduce_splits, (pitch,)
        else:
            room = round_up(self._elements(form), max(self.granule, BRCB_ROWS * (form != "tile")))
            if form == "scalar" and not always(self.nest.reduce_splits == 1):
                room = maximum(room, self._partial_elements(dtype))  # It is exchanged as a column.
            total = layout.whole_blocks(room, dtype)
        return total, self._strides(form)

    def _elements(self, form: Form) -> Int:
        return {
            "tile": self.local.elements,
            "row": self.local.strides[-2] if len(self.nest.view) > 1 else self.local.elements,
            "column": self.rows,
        }.get(form, 1)

    def _partial_elements(self, dtype: str) -> Int:
        totals = self._elements("row") if self.down_columns else self.rows
        return round_up(totals, block_elements(dtype))

    def _strides(self, form: Form) -> tuple[Int, ...]:
        tile = self.nest.tile
        if form == "tile":
            return self.local.strides
        if form == "column":
            return (*(math.prod(tile[axis + 1 : -1]) for axis in range(len(tile) - 1)), 0)
        return (*[0] * (len(tile) - 1), int(form == "row"))

    def _calls(self, phase: Phase) -> Body:
        nest = self.nest
        walked = {"core": (), "reduction": nest.kept, "tile": None}[phase.each]
        calls = Calls(
            self.chip, self.buffers, nest.window(walked), nest.reduce_splits, labels=self._labels
        )
        return tuple(node for operation in phase.operations for node in calls.of(operation))

    def _nodes(self, phase: Phase) -> Body:
        stores: Body = tuple(self._transfer(name, store=True) for name in phase.stores)
        if stores and phase.each == "reduction":
            stores = (Each("leader", stores),)
        barrier = (Sync(instruction(self.chip, "SyncAll")),) if phase.shared else ()
        return (
            *map(self._transfer, phase.loads),
            *(self._fetch(each, self._exchanged[total]) for each, total in phase.fetched.items()),
            *self._calls(phase),
            *stores,
            *map(self._share, phase.shared),
            *barrier,
        )

    def _share(self, total: LocalValue) -> Transfer:
        """Each exchange has its own part of the workspace, with room for every reduction."""
        nest, elements = self.nest, self._partial_elements(total.dtype)
        self._exchanged[total] = first = self._used_workspace
        self._used_workspace = first + elements * nest.reduce_splits * nest.units
        start = (nest.unit_number * nest.reduce_splits + nest.member) * elements + first
        return layout.exchange(self.buffers[total.buffer], elements, start, store=True)

    def _fetch(self, partials: LocalValue, first: Int) -> Transfer:
        elements = self._partial_elements(partials.dtype) * self.nest.reduce_splits
        start = self.nest.unit_number * elements + first
        return layout.exchange(self.buffers[partials.buffer], elements, start, store=False)

    def _transfer(self, name: str, *, store: bool = False) -> Transfer:
        nest, tensor = self.nest, self.tensors[name]
        buffer = self.graph.buffer_of(name) if store else name
        dims = layout.dims_of(nest, tensor.strides, self.buffers[buffer].strides)
        dims = tuple(
            dim if own else Dim(dim.axis, 1, 1, 1, 0, 0)
            for dim, own in zip(dims, varies(nest.view, tensor.strides), strict=True)
        )
        src, dst = ("ub", "gm") if store else ("gm", "ub")
        offset_bytes = tensor.offset * size_of(tensor.dtype)
        whole = half.tensor if (half := self.graph.halves.get(name)) else ""
        return Transfer(name, tensor.dtype, src, dst, buffer, dims, offset_bytes, part_of=whole)

    def _checks(self) -> tuple[Check, ...]:
        """Check the tile for broadcasts.

        A tile can share a broadcast input only along its last two axes.
        """
        nest, checks = self.nest, []
        for name, tensor in self.tensors.items():
            form, own = self.forms[name], varies(nest.view, tensor.strides)
            for axis, moves in enumerate(own[:-1] if not tensor.is_output else ()):
                if moves != (form in ("tile", "column")):
                    why = f"the broadcast of {name}"
                    checks.append(_unit_check(why, axis, nest.tile[axis]))
        for axis, extent in enumerate(nest.tile[:-2] if self.down_columns else ()):
            checks.append(_unit_check("a reduction along the columns", axis, extent))
        return tuple(checks)


def _unit_check(cause: str, axis: int, extent: Int) -> Check:
    def message() -> str:
        return f"is {extent} on axis {axis}, but {cause} needs 1 on that axis"

    return Check(extent == 1, "api-unsupported", "tile", message, Purpose.GENERATE)
