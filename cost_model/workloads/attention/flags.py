"""The flags between a cube core and its vector cores. Each says that a block is ready."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.isa import instruction
from cost_model.program import Sync

SCORES, WEIGHTS, OUTPUT = range(3)


def ready(chip: Chip, flag: int, pipe: str) -> Sync:
    return Sync(instruction(chip, "CrossCoreSetFlag"), (pipe,), flag)


def wait(chip: Chip, flag: int) -> Sync:
    return Sync(instruction(chip, "CrossCoreWaitFlag"), (), flag)
