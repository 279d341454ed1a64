"""The Ascend C calls that are not copies. Their definitions are in `instructions.toml`."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES
from cost_model.numeric import Num

REPEAT_BYTES = 256
"""What one repeat of a vector instruction reads from each source."""
BLOCKS_PER_REPEAT = REPEAT_BYTES // BLOCK_BYTES
MAX_REPEATS = 255
FRACTAL_ROWS = 16
FRACTAL_BYTES = FRACTAL_ROWS * BLOCK_BYTES

Pipe = Literal["S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"]


@dataclass(frozen=True, eq=False)
class Instruction:
    """One call, in one mode, as it is on one architecture."""

    name: str
    mode: str = ""
    pipe: Pipe | Literal[""] = "V"
    """Empty for a call that keeps no pipe busy."""
    tensors: int = 0
    data_tensors: int | None = None
    """How many of the tensors hold data, if the others hold offsets."""
    writes: bool = True
    """Whether it writes its first tensor."""
    computes: str = ""
    """The operation of a formula that it carries out."""
    lacks: Sequence[str] = ()
    """Types that it does not take, although the chip has vector instructions for them."""
    cycles: Mapping[str, int] = field(default_factory=dict)
    """Per repeat without bank conflicts, by bytes per element. One where none is listed."""
    has_count_form: bool = True
    limits_count: bool = False
    """Whether `max_repeats` also limits the form that takes a count."""
    max_repeats: int = MAX_REPEATS
    max_repeat_stride: int = 255
    max_block_stride: int = 255
    packed: Mapping[str, int] = field(default_factory=dict)
    """By position, the tensors of which one repeat takes only that many elements."""
    whole_source: bool = False
    """Any repeat may read any element of the first source."""
    source_bytes: Mapping[str, int] = field(default_factory=dict)
    """How far it reaches into that source, by bytes per element."""
    uses_reserved_ub: bool = False
    spelling: str = "AscendC::{name}({tensors_and_scalar}, {count});"
    repeat_spelling: str = "AscendC::{name}({tensors}, {mask}, {repeats}, {{{strides}}});"

    def takes(self, dtype: str) -> bool:
        return dtype not in self.lacks

    def repeat_cycles(self, element_bytes: int) -> int:
        return self.cycles.get(str(element_bytes), 1)

    def advance_bytes(self, position: int, element_bytes: int, repeat_stride: Num) -> Num:
        """How far the tensor at that position moves from one repeat to the next."""
        if self.whole_source and position == 1:
            return 0
        if str(position) in self.packed:
            return self.packed[str(position)] * element_bytes
        return repeat_stride * BLOCK_BYTES


def instruction(chip: Chip, name: str, mode: str = "") -> Instruction:
    return _resolved(chip.arch.id, name, mode)


def instruction_for(chip: Chip, operation: str) -> Instruction | None:
    """The call that carries out an operation of a formula, if one call does."""
    name = _by_operation().get(operation)
    return instruction(chip, name) if name else None


@cache
def _definitions() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("instructions.toml").read_text("utf-8"))


@cache
def _by_operation() -> dict[str, str]:
    return {keys["computes"]: name for name, keys in _definitions().items() if "computes" in keys}


@cache
def _resolved(architecture: str, name: str, mode: str) -> Instruction:
    keys = dict(_definitions()[name])
    modes, architectures = keys.pop("modes", {}), keys.pop("on", {})
    return Instruction(
        name, mode, **keys | modes.get(mode, {}) | architectures.get(architecture, {})
    )
