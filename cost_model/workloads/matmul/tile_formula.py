"""A formula on the tiles that a vector core cuts from a cube core's block.

The lowering of formulas gives the buffers and the vector calls. The caller provides the
copies, because they follow the cube's loops.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES
from cost_model.numeric import Int, ceil_div, maximum, minimum, pick, round_up
from cost_model.program import (
    Body,
    Buffer,
    CurrentTile,
    Each,
    Form,
    LoopNest,
    Node,
    Role,
    Size,
    Transfer,
    rewritten,
)
from cost_model.workloads.formula.calls import BRCB_ROWS
from cost_model.workloads.formula.expression import Graph
from cost_model.workloads.formula.lowering import Lowering
from cost_model.workloads.formula.operators import Fused
from cost_model.workloads.tensors import Tensor

SETS = 2
_ENDLESS = 2**30 + 1
"""A length that no tile covers. With it, only an operand of a single number stays in UB."""
_PROBE = (16, 256)
_MOST_TILE_ELEMENTS = 2**14
_SPARE_BYTES = 8192
"""The bytes that are reserved for rounding, and for the gaps that avoid bank conflicts."""


@dataclass(frozen=True)
class _OneTile(LoopNest):
    rows: Size = 1

    def window(self, walked: Sequence[int] | None = None) -> CurrentTile:
        """The calls cover the buffer's whole width, so their number depends only on the rows."""
        return CurrentTile((self.rows, self.tile[1]) if walked is None else self.tile, self.tile)


class TileFormula(Lowering):
    """`sizes` gives the bytes of each operand that has one buffer of its own size."""

    def __init__(
        self,
        chip: Chip,
        formula: Fused,
        tile: tuple[Int, Int],
        rows: Size,
        *,
        prefix: str = "",
        sizes: Mapping[str, Int] | None = None,
    ) -> None:
        self._prefix, self._sizes = prefix, sizes or {}
        nest = _OneTile((_ENDLESS, _ENDLESS), tile, 1, rows=rows)
        super().__init__(chip, formula.graph(), _with_row_length(formula, _ENDLESS), nest, SETS)

    def _buffer(self, name: str, role: Role, form: Form, dtype: str, sets: int = 1) -> Buffer:
        own_name = self._prefix + name if role == "temporary" else name
        buffer = super()._buffer(own_name, role, form, dtype, sets)
        if name in self._sizes:
            return buffer._replace(size_bytes=self._sizes[name], sets=1)
        return buffer

    def parts(self, copies: Callable[[Transfer, Form], Body]) -> tuple[Body, Each]:
        """What a core does once, and for each tile. `copies` replaces those of each tile."""

        def change(node: Node) -> Body:
            if isinstance(node, Transfer) and self.forms[node.operand] != "scalar":
                return copies(node, self.forms[node.operand])
            return (node,)

        *once, units = rewritten(self.program().body, change)
        assert isinstance(units, Each)
        (tiles,) = units.body
        assert isinstance(tiles, Each)
        return tuple(once), tiles


def _with_row_length(formula: Fused, length: int) -> list[Tensor]:
    """The formula's tensors in a matrix with rows of this length. Each is broadcast as before."""
    tensors = []
    for each in formula.tensors():
        down, across = map(bool, each.strides)
        tensors.append(each._replace(strides=(down * (length if across else 1), int(across))))
    return tensors


class UbNeeds(NamedTuple):
    """The bytes that a formula takes for each element, each column and each row of a tile."""

    element: int
    column: int
    row: int

    @classmethod
    def of(cls, chip: Chip, formula: Fused) -> UbNeeds:
        return _needs(chip, formula.graph(), tuple(_with_row_length(formula, _PROBE[1])))

    def columns_in(self, room_bytes: int) -> int:
        """The columns of a one-row tile that fit, in whole blocks of any type."""
        room = room_bytes - _SPARE_BYTES - BRCB_ROWS * self.row
        return max(room // (self.element + self.column) // BLOCK_BYTES, 1) * BLOCK_BYTES

    def rows_in(self, room_bytes: Int, columns: Int) -> Int:
        """The rows of a tile that fit, and at least one.

        A tile stays small enough for its copies to overlap with its calls.
        """
        pitch = round_up(columns, BLOCK_BYTES)
        room = room_bytes - _SPARE_BYTES - BRCB_ROWS * self.row - pitch * self.column
        rows = minimum(room // (pitch * self.element + self.row), _MOST_TILE_ELEMENTS // pitch)
        return pick(rows > BRCB_ROWS, rows & -BRCB_ROWS, maximum(rows, 1))


@lru_cache(maxsize=256)
def _needs(chip: Chip, graph: Graph, tensors: tuple[Tensor, ...]) -> UbNeeds:
    """Compute the needs of a formula from the buffers of one sample tile."""
    rows, columns = _PROBE
    nest = LoopNest((2 * rows, columns), _PROBE, 1, (1,) * graph.reduces)
    sizes = [0, 0, 0]
    for buffer in Lowering(chip, graph, list(tensors), nest, SETS).program().buffers:
        kind = {"tile": 0, "mask": 0, "row": 1}.get(buffer.form, 2)
        sizes[kind] += int(buffer.size_bytes * buffer.sets)
    return UbNeeds(*map(ceil_div, sizes, (rows * columns, columns, rows)))
