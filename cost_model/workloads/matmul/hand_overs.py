"""How blocks pass between a cube core and its vector cores: the slots, and the two flags."""

from __future__ import annotations

from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.isa import instruction
from cost_model.numeric import Int
from cost_model.program import BLOCK_TURN, Body, Let, Size, Sync, Variable, loop

DEFAULT_STAGES = 4
"""The same number as in the vendor's quantised grouped matmul."""
OUTPUT_FLAGS = (8, 9)
WEIGHT_FLAGS = (6, 7)
"""The IDs of `ready` and `free`. The Matmul API may use the lowest IDs, and SyncAll 11 to 14."""


def has_direct_paths(chip: Chip) -> bool:
    return {"l0c>ub", "ub>l1"} <= chip.arch.paths


def is_direct(chip: Chip, handoff: str | None, workspace_stages: int | None) -> bool:
    """Whether blocks pass directly between cores.

    This is the default if the chip has the paths, unless the tiling has `workspace_stages`.
    """
    wanted = handoff == "ub" or (handoff is None and workspace_stages is None)
    return wanted and has_direct_paths(chip)


class Channel(NamedTuple):
    """A ring of slots. The sender waits until one is free, fills it and says that it is ready."""

    chip: Chip
    flags: tuple[int, int]
    slots: Int
    slot_elements: Int
    is_direct: bool
    sending_pipe: str
    receiving_pipe: str

    @property
    def _slot(self) -> Variable:
        return Variable("slot", 0, self.slots - 1)

    def start(self, cube_core: Size) -> Size:
        """Where the current slot lies in the workspace, in elements."""
        return (cube_core * self.slots + self._slot) * self.slot_elements

    def sending(self, body: Body) -> Body:
        ready, free = self.flags
        return self._next(), self._wait(free), *body, self._set(ready, self.sending_pipe)

    def receiving(self, body: Body) -> Body:
        ready, free = self.flags
        return self._next(), self._wait(ready), *body, self._set(free, self.receiving_pipe)

    def opening(self) -> Body:
        """The receiver marks every slot as free at the start."""
        return loop("i", self.slots, lambda _: (self._set(self.flags[1], self.receiving_pipe),))

    def closing(self) -> Body:
        """The sender waits for the remaining flags at the end."""
        return loop("i", self.slots, lambda _: (self._wait(self.flags[1]),))

    def _next(self) -> Let:
        return Let(self._slot, BLOCK_TURN % self.slots)

    def _set(self, flag: int, pipe: str) -> Sync:
        return Sync(instruction(self.chip, "CrossCoreSetFlag"), (pipe,), flag)

    def _wait(self, flag: int) -> Sync:
        return Sync(instruction(self.chip, "CrossCoreWaitFlag"), (), flag)
