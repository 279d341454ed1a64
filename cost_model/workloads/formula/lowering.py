"""Give a scheduled formula its sizes: buffers, copies and vector calls for a batch of tiles."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.errors import InputError
from cost_model.loops import LoopNest
from cost_model.numeric import Num, always, ceil_div, maximum, minimum, round_up
from cost_model.plan import REPEAT_BYTES, Access, Buffer, Form, Instruction, KernelPlan, Stage
from cost_model.workloads import layout
from cost_model.workloads.formula.expression import Graph
from cost_model.workloads.formula.schedule import Operation, Phase, Schedule, Variable
from cost_model.workloads.formula.selection import Operand, Selection
from cost_model.workloads.views import Axes

_BRCB_ROWS = 8
_COMPARE_ELEMENTS = 128
"""Compare works on whole repeats only, so its buffers are rounded up to this."""


class Tensor(NamedTuple):
    """An operand in GM, with its strides over the view."""

    name: str
    dtype: str
    strides: Axes
    offset_bytes: int = 0
    is_output: bool = False


@lru_cache(maxsize=256)
def varies(view: Axes, strides: Axes) -> tuple[bool, ...]:
    return tuple(stride != 0 or size == 1 for size, stride in zip(view, strides, strict=True))


@lru_cache(maxsize=256)
def form_of(view: Axes, strides: Axes) -> Form:
    """An axis of length 1 never makes an operand a broadcast."""
    outer = [stride != 0 for size, stride in zip(view[:-1], strides, strict=False) if size > 1]
    by_row = not outer or outer[-1]
    if varies(view, strides)[-1]:
        return "tile" if by_row else "row"
    return "column" if by_row else "scalar"


@lru_cache(maxsize=256)
def _schedule(
    chip: Chip,
    graph: Graph,
    operands: tuple[Operand, ...],
    row_length: int,
    resident: frozenset[str],
    one_pass: bool,
    split: bool,
) -> Schedule:
    selection = Selection(chip, graph, {each.name: each for each in operands}, row_length)
    return Schedule(selection, resident, one_pass=one_pass, split=split)


class Lowering:
    def __init__(
        self, chip: Chip, graph: Graph, tensors: list[Tensor], nest: LoopNest, sets: int
    ) -> None:
        self.nest, self.sets = nest, sets
        self.tensors = {tensor.name: tensor for tensor in tensors}
        self.forms = {tensor.name: form_of(nest.view, tensor.strides) for tensor in tensors}
        whole_rows = always(nest.tile[-1] == nest.view[-1])
        self.schedule = _schedule(
            chip,
            graph,
            tuple(Operand(each.name, each.dtype, self.forms[each.name]) for each in tensors),
            nest.view[-1] if graph.reduces else 1,
            frozenset(each.name for each in tensors if self._resident(each, whole_rows)),
            whole_rows or not graph.reduces,
            not always(nest.reduce_splits == 1),
        )
        operations = [each for phase in self.schedule.phases for each in phase.operations]
        compares = any(each.dst.form == "mask" for each in operations)
        self.granule = _COMPARE_ELEMENTS if compares else 1
        self.rows = layout.rows_of(nest.tile)
        self.local = self._layout(tensors, graph)

    def _resident(self, tensor: Tensor, whole_rows: bool) -> bool:
        """Whether every tile wants the same piece of it, which is then loaded once per core."""
        form = self.forms[tensor.name]
        if tensor.is_output or not (form == "scalar" or (form == "row" and whole_rows)):
            return False
        outer = zip(self.nest.view[:-1], tensor.strides, strict=False)
        return all(size == 1 or not step for size, step in outer)

    def _layout(self, tensors: list[Tensor], graph: Graph) -> layout.Layout:
        align = max(layout.block_elements(tensor.dtype) for tensor in tensors)
        if not graph.reduces and all(form == "tile" for form in self.forms.values()):
            return layout.packed(self.nest, align, [tensor.strides for tensor in tensors])
        if self.nest.view[-1] > 1 and any(tensor.strides[-1] > 1 for tensor in tensors):
            raise InputError(
                "workload.strides",
                "must end in 1 where a formula reduces or broadcasts; copy the window first",
            )
        return layout.padded(self.nest.tile, align)

    def plan(self) -> KernelPlan:
        phases = self.schedule.phases
        moved = {name: p.each for p in phases for name in (*p.loads, *p.stores)}
        buffers = [
            self._buffer(
                tensor.name,
                "output" if tensor.is_output else "input",
                self.forms[tensor.name],
                tensor.dtype,
            )._replace(sets=self.sets if moved[tensor.name] == "tile" else 1)
            for tensor in self.tensors.values()
            if tensor.name in moved
        ]
        for each in self.schedule.temporaries:
            buffers.append(self._buffer(each.buffer, "temporary", each.form, each.dtype))
        return KernelPlan(self.nest, tuple(buffers), tuple(map(self._stage, phases)))

    def _buffer(self, name: str, role: Num, form: Form, dtype: str) -> Buffer:
        size = size_of(dtype)
        if form in ("blocks", "block"):
            total = round_up(self.rows if form == "blocks" else 1, _BRCB_ROWS) * BLOCK_BYTES
        elif form == "lanes":
            total = self.rows * minimum(
                layout.whole_blocks(self.nest.tile[-1], dtype), REPEAT_BYTES
            )
        elif form == "mask":
            total = round_up(ceil_div(self.local.elements, 8), BLOCK_BYTES)
        elif form == "raw":
            total = self._partial_elements(dtype) * size * self.nest.reduce_splits
        else:
            room = round_up(self._elements(form), max(self.granule, _BRCB_ROWS * (form != "tile")))
            if form == "scalar" and not always(self.nest.reduce_splits == 1):
                room = maximum(room, self._partial_elements(dtype))  # It is exchanged as a column.
            total = layout.whole_blocks(room, dtype)
        return Buffer(name, role, dtype, total, form=form, strides=self._strides(form))

    def _elements(self, form: Form) -> Num:
        return {
            "tile": self.local.elements,
            "row": self.local.strides[-2] if len(self.nest.view) > 1 else self.local.elements,
            "column": self.rows,
        }.get(form, 1)

    def _partial_elements(self, dtype: str) -> Num:
        return round_up(self.rows, layout.block_elements(dtype))

    def _strides(self, form: Form) -> tuple[Num, ...]:
        tile = self.nest.tile
        if form == "tile":
            return self.local.strides
        if form == "column":
            return (*(math.prod(tile[axis + 1 : -1]) for axis in range(len(tile) - 1)), 0)
        return (*[0] * (len(tile) - 1), int(form == "row"))

    def _stage(self, phase: Phase) -> Stage:
        nest = self.nest
        teams = nest.units * nest.reduce_splits

        def exchange(variable: Variable, count: Num, store: bool) -> Access:
            elements = self._partial_elements(variable.dtype) * count
            return layout.exchange(variable.buffer, variable.dtype, elements, teams, store=store)

        return Stage(
            phase.each,
            (
                *(self._access(name, phase) for name in phase.loads),
                *(exchange(each, nest.reduce_splits, False) for each in phase.fetched),
            ),
            tuple(map(self._instruction, phase.operations)),
            (
                *(self._access(name, phase) for name in phase.stores),
                *(exchange(each, 1, True) for each in phase.shared),
            ),
            barrier=bool(phase.shared),
        )

    def _access(self, name: str, phase: Phase) -> Access:
        nest, tensor = self.nest, self.tensors[name]
        dims = list(layout.dims_of(nest, tensor.strides, self._strides(self.forms[name])))
        by_every_member = phase.each == "reduction" and not tensor.is_output
        visits: Num = nest.reduce_splits if by_every_member else 1
        for axis, own in enumerate(varies(nest.view, tensor.strides)):
            if not own:
                dims[axis] = dims[axis]._replace(size=1, tile=1, count=1, local_stride=0)
                walked = phase.each == "tile" or axis not in nest.reduced
                visits = visits * nest.counts[axis] if walked else visits
        src, dst = ("ub", "gm") if tensor.is_output else ("gm", "ub")
        access = Access(
            name, tensor.dtype, src, dst, name, tuple(dims), tensor.offset_bytes, visits
        )
        if phase.each == "core":
            readers = nest.useful_cores
            return access._replace(visits=readers, sharers=readers, in_step=readers)
        if tensor.is_output or (not nest.reduced and all(varies(nest.view, tensor.strides))):
            return access
        return access._replace(reuse_bytes=self._reuse_bytes(tensor))

    def _reuse_bytes(self, tensor: Tensor) -> Num:
        """A broadcast operand comes round once per sweep of itself; any other, once per pass."""
        nest = self.nest
        own = varies(nest.view, tensor.strides)
        per_element = sum(size_of(each.dtype) for each in self.tensors.values())
        if not all(own):
            return (
                math.prod(n for n, kept in zip(nest.view, own, strict=True) if kept) * per_element
            )
        return nest.useful_cores / nest.reduce_splits * self.rows * nest.view[-1] * per_element

    def _instruction(self, operation: Operation) -> Instruction:
        name, dst = operation.name, operation.dst
        data = [each for each in (*operation.sources, dst) if each.form != "mask"]
        dtype = max((each.dtype for each in data), key=size_of)
        sources = tuple(each.buffer for each in operation.sources)
        calls = self._calls(operation, data, size_of(dtype))
        return Instruction(name, dtype, dst.buffer, sources, *calls, operation.scalar)

    def _calls(self, operation: Operation, data: list[Variable], size: int) -> layout.Calls:
        name, forms = operation.name, [each.form for each in data]
        rows = 1 if forms[0] in ("row", "scalar") and forms[-1] != "tile" else self.rows
        if name == "brcb":
            return layout.flat_calls(rows * (BLOCK_BYTES // size), size)
        if name.startswith("reduce_"):
            return layout.flat_calls(rows * (REPEAT_BYTES // size), size)
        if name.startswith("combine_"):
            return layout.row_calls(self.nest.reduce_splits, self.rows, size)
        if name.startswith("fold_") or (forms[-1] == "tile" and {"row", "blocks"} & set(forms)):
            return layout.row_calls(rows, self.nest.tile[-1], size)
        return layout.flat_calls(self._elements(forms[-1]), size)
