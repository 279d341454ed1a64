"""The vector calls of a formula's operations, on values of any form."""

from __future__ import annotations

from collections.abc import Mapping

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, block_elements
from cost_model.isa import REPEAT_BYTES, instruction, instruction_for
from cost_model.numeric import Int, minimum
from cost_model.program import (
    Block,
    Body,
    Buffer,
    Compute,
    CurrentTile,
    Operand,
    Place,
    Rows,
    Size,
    Variable,
    divide_up,
    full,
    loop,
    smaller,
)
from cost_model.workloads.formula.schedule import MERGE, LocalValue, Operation
from cost_model.workloads.layout import whole_blocks
from cost_model.workloads.vector import MERGES, Vectors, at_pitch

BRCB_ROWS = 8
_ROUND_MODES = {"cast": "", "round": "RINT", "floor": "FLOOR", "ceil": "CEIL", "trunc": "TRUNC"}


def lane_bytes(columns: Int, dtype: str) -> Int:
    """The bytes of one row in a buffer of the form `lanes`."""
    return minimum(whole_blocks(full(columns), dtype), REPEAT_BYTES)


class Calls:
    """The vector calls for one window of the loop nest. `members` cores share each reduction.

    The window starts at `first_row` in the inputs and outputs, and at row 0 in the
    temporaries.
    """

    def __init__(
        self,
        chip: Chip,
        buffers: Mapping[str, Buffer],
        window: CurrentTile,
        members: Int,
        *,
        first_row: Size = 0,
        labels: Mapping[LocalValue, str] | None = None,
    ) -> None:
        self.first_row, self.labels = first_row, labels
        self.chip, self.vectors = chip, Vectors(chip)
        self.buffers, self.window, self.members = buffers, window, members
        self.rows, self.columns = window.rows(), window.extents[-1]
        self._counts: dict[str, Size] = {}

    def of(self, operation: Operation) -> Body:
        name, scalar, vectors = operation.name, operation.scalar, self.vectors
        dst, *sources = map(self._place, (operation.dst, *operation.sources))
        if api := instruction_for(self.chip, name):
            return self._elementwise(api.name, dst, sources, scalar)
        if name in _ROUND_MODES:
            return (vectors.cast(dst, sources[0], self._count(dst), _ROUND_MODES[name]),)
        action, _, kind = name.partition("_")
        match action:
            case "fill":
                return vectors.fill(dst, 0.0 if scalar is None else scalar, self._count(dst))
            case "compare":
                lanes = REPEAT_BYTES // sources[0].element_bytes
                count = divide_up(self._count(sources[0]), lanes) * lanes
                return (vectors.call("Compare", dst, *sources, count=count, mode=kind.upper()),)
            case "select":
                return self._select(dst, sources, scalar or 0.0)
            case "brcb":
                return self._brcb(dst, sources[0])
            case "expand":
                operands = (self._as_rows(dst), self._as_rows(sources[0]))
                return (vectors.copy_rows(*operands, *self._shape(dst, sources)),)
            case "fold":
                return self._fold(kind, dst, sources[0])
            case "reduce" if dst.buffer.form == "row":
                total, tile = self._as_rows(dst), self._as_rows(sources[0])
                merged = vectors.sweep(MERGES[kind], (total, tile, total), self.rows, self.columns)
                return *vectors.fill(dst, MERGE[kind][1], self.columns), merged
            case "reduce":
                rows = self.rows if dst.buffer.form == "column" else 1
                return vectors.reduce_rows(kind, dst, self._as_rows(sources[0]), rows, self.columns)
            case "combine":
                return self._combine(kind, dst, sources[0])
        raise NotImplementedError(name)

    def _place(self, value: LocalValue) -> Place:
        buffer = self.buffers[value.buffer]
        if self.labels and value in self.labels:
            buffer = buffer._replace(holds=self.labels[value])
        if type(self.first_row) is int or buffer.role == "temporary" or buffer.form != "tile":
            return Place.of(buffer)
        return Place.of(buffer).at(self.first_row * buffer.strides[-2])

    def _count(self, place: Place) -> Size:
        """The elements of a buffer that this tile uses."""
        buffer = place.buffer
        match buffer.form:
            case "tile":
                if "tile" not in self._counts:
                    self._counts["tile"] = self.window.span(buffer.strides)
                return self._counts["tile"]
            case "row":
                return self.columns
            case "column":
                return self.rows
            case "blocks":
                return self.rows * block_elements(place.dtype)
            case "block":
                return block_elements(place.dtype)
            case "scalar":
                return 1
        return buffer.size_bytes // place.element_bytes

    def _as_rows(self, place: Place) -> Rows:
        buffer = place.buffer
        if buffer.form in ("blocks", "block"):
            return Rows(place, int(buffer.form == "blocks"), 0)
        if buffer.form == "lanes":
            return Rows(place, lane_bytes(self.window.tile[-1], place.dtype) // BLOCK_BYTES)
        return at_pitch(place, buffer.strides[-2] if len(buffer.strides) > 1 else 0)

    def _shape(self, dst: Place, sources: list[Place]) -> tuple[Size, Size]:
        """The rows and columns of a call.

        If all operands are contiguous across rows, they are one long row.
        """
        if dst.buffer.form == "tile" and {"row", "blocks"} & {each.buffer.form for each in sources}:
            return self.rows, self.columns
        return 1, self._count(dst)

    def _elementwise(
        self, name: str, dst: Place, sources: list[Place], scalar: float | None
    ) -> Body:
        if all(each.buffer.form == dst.buffer.form for each in sources):
            return (self.vectors.call(name, dst, *sources, count=self._count(dst), scalar=scalar),)
        operands = [self._as_rows(each) for each in (dst, *sources)]
        return (self.vectors.sweep(name, operands, *self._shape(dst, sources)),)

    def _select(self, dst: Place, sources: list[Place], otherwise: float) -> Body:
        mask, *options = sources
        call, count = self.vectors.call, self._count(dst)
        if len(options) == 1:
            return (call("Select", dst, *sources, count=count, scalar=otherwise, mode="SCALAR"),)
        if not instruction(self.chip, "Select").takes(dst.dtype):
            # It moves the bits of a float unchanged.
            dst, *options = (each.seen_as("float32") for each in (dst, *options))
        return (call("Select", dst, mask, *options, count=count),)

    def _brcb(self, dst: Place, src: Place) -> Body:
        api, count = instruction(self.chip, "Brcb"), self._count(src)
        if api.takes(src.dtype):
            operands = (Operand(dst), Operand(src))
            return (Compute(api, operands, repeats=divide_up(count, BRCB_ROWS)),)
        value, per_block = Variable("value", -(2**63), 2**63 - 1), block_elements(src.dtype)

        def one_block(row: Size) -> Body:
            places = (dst.at(row * per_block + lane) for lane in range(per_block))
            writes = (self.vectors.set_value(place, value) for place in places)
            return (self.vectors.get_value(value, src.at(row)), *writes)

        why = (
            "Brcb does not support 8-byte types on this chip, so the scalar unit repeats each "
            "value."
        )
        return (Block(loop("i", count, one_block), why),)

    def _fold(self, kind: str, dst: Place, src: Place) -> Body:
        rows = self.rows if src.buffer.form == "tile" else 1
        lanes, source = self._as_rows(dst), self._as_rows(src)
        width = smaller(self.columns, REPEAT_BYTES // dst.element_bytes)
        first = self.vectors.copy_rows(lanes, source, rows, width)
        return (first, *self.vectors.fold(kind, lanes, source, rows, self.columns))

    def _combine(self, kind: str, dst: Place, partials: Place) -> Body:
        """Merge the partial results of a team, which lie one after another."""
        pitch = partials.buffer.strides[0]
        total, count = Rows(dst, 0), self._count(dst)
        others = at_pitch(partials.at(pitch), pitch)
        return (
            self.vectors.copy_rows(total, Rows(partials, 0), 1, count),
            self.vectors.sweep(MERGES[kind], (total, others, total), self.members - 1, count),
        )
