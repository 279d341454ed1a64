"""What the code of a vector instruction is written from."""

from __future__ import annotations

import math
from dataclasses import dataclass

from app.codegen.buffers import Local
from app.codegen.expr import Expr
from app.codegen.nest import Window
from app.codegen.source import Lines, Scope, dot
from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.plan import KernelPlan


@dataclass(frozen=True)
class Context:
    chip: Chip
    plan: KernelPlan
    window: Window
    scope: Scope

    def local(self, name: str) -> Local:
        return Local.of(next(buffer for buffer in self.plan.buffers if buffer.name == name))

    def barrier(self) -> Lines:
        """Between dependent vector calls. The 950 orders them by itself."""
        return [] if self.chip.arch.id == "3510" else ["AscendC::PipeBarrier<PIPE_V>();"]

    def settled(self, lines: Lines) -> Lines:
        """`lines`, ending in a barrier unless they already do, in a loop or not."""
        last = next((line.strip() for line in reversed(lines) if line.strip() != "}"), None)
        return lines if last in (None, *self.barrier()) else [*lines, *self.barrier()]

    def on_scalar_pipe(self, why: str, lines: Lines) -> Lines:
        """For what the vector unit has no instruction for."""
        return [
            f"// {why}, so the scalar unit stands in. That is slower than was predicted.",
            "Fence<HardEvent::V_S>(EVENT_ID0);",
            *lines,
            "Fence<HardEvent::S_V>(EVENT_ID0);",
        ]

    def rows(self) -> Expr:
        """Rows of the buffer up to the tile's last. An edge tile leaves some of them unused."""
        tile = self.plan.nest.tile[:-1]
        pitches = [math.prod(tile[axis + 1 :]) for axis in range(len(tile))]
        last = dot([extent - 1 for extent in self.window.extents[:-1]], pitches)
        return self.scope.define("usedRows", last + 1)

    def span(self, strides: tuple[int, ...]) -> Expr:
        """Elements of a buffer with these strides, up to the end of the tile's last row."""
        extents = self.window.extents
        walked = [
            stride for stride, extent in zip(strides, extents, strict=True) if extent.most > 1
        ]
        outer = [stride for stride in walked if stride > min(walked)]
        if not outer:
            return dot([extent - 1 for extent in extents], strides) + 1
        pitches = [stride if stride >= min(outer) else 0 for stride in strides]
        return dot([extent - 1 for extent in extents], pitches) + min(outer)

    def lacks(self, what: str, dtype: str, instead: str) -> InputError:
        return InputError(
            "workload.dtype", f"{self.chip.title} cannot {what} in {dtype}; {instead}"
        )
