"""The Ascend C calls that are not copies. Their definitions are in `instructions.toml`."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from cost_model.chips import Chip, Feature
from cost_model.dtypes import BLOCK_BYTES
from cost_model.numeric import Int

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
    """Types that it does not support, although the chip has vector instructions for them."""
    cycles: Mapping[str, int] = field(default_factory=dict)
    """The cycles of one repeat without bank conflicts, by bytes per element. The default is 1."""
    is_elementwise: bool = True
    """Whether each tensor has one element for each of the count."""
    aligned: Sequence[int] | None = None
    """The positions of the tensors that must start on a block, if not all."""
    has_count_form: bool = True
    scalar_argument: int | None = None
    """The argument that may be a scalar operand.

    Its value does not affect which bytes are accessed.
    """
    scalars: int = 1
    """How many such arguments follow each other."""
    moves_data: bool = False
    """It copies between memories in a way that is not modelled."""
    has_wide_repeats: bool = False
    """Whether its count of repeats is wider than 8 bits."""
    stride_struct: str | None = None
    """The struct that holds its strides, if not the usual one for that many tensors."""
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
    forms: Sequence[str] = ()
    """The parameters of each overload whose bytes are known, as words. `?` marks an optional one.

    Tensors with an element for each lane: `dst`, `src`, `acc` (read and written) and `offsets`.
    With a bit for each lane: `flags` (written) and `choice` (read). Of which any part may be
    touched: `table` and `in` (read), `scattered` and `out` (written), and `tmp` (scratch).
    Numbers: `count`, `mask`, `repeats`, `strides` (a struct), one stride such as `src0RepStride`,
    `index` (whether to give one), `dstShape`, `srcShape`, and `_`, which changes nothing touched.
    """
    results: Literal["each", "pair", "block", "repeat", "all", "spread", "sorted", "moved"] = "each"
    """The unit of input for which it gives one result.

    `spread` fills a block with each element, and `moved` changes the order of the elements.
    """
    lanes: int = 0
    """Elements in a repeat, if not 256 B of its widest tensor."""
    lane_bits: int = 0
    """Of the elements that it counts, if they are the same whatever the tensors' type."""
    gives_index: bool = False
    """Whether a `ReduceOrder` says what each result holds."""
    fills_results: bool = False
    """Whether it also writes the results whose lanes are all masked out."""
    whole_repeats: bool = False
    """It ignores the mask, and what a count leaves after the last whole repeat."""
    counts_each_repeat: bool = False
    """In counter mode, the count is that of each repeat."""
    reuses_choice: bool = False
    """Every repeat reads the same bits of `choice`."""
    is_library: bool = False
    """It is made of several instructions, and sets the mask as it needs."""
    can_discard: bool = False
    """A result need not depend on all its sources, as where one is ANDed with 0."""
    reserved_ub: Literal["", "documented", "written"] = ""
    """Whether the vendor's headers write to the reserved part of UB in this call, or only its
    documentation says so."""
    reserved_ub_word: str = ""
    """If it is given, only the forms with this word write there."""
    needs: Feature | None = None
    sets: Mapping[str, bool] = field(default_factory=dict)
    """The modes of the core that it turns on or off."""
    syncs: Literal["", "queue", "flag", "pipe", "all cores", "some cores"] = ""
    """What it synchronises."""
    flag_use: Literal["", "set", "wait"] = ""
    """What it does with the flag whose ID is its argument."""
    spelling: str = "AscendC::{name}({tensors_and_scalar}, {count});"
    repeat_spelling: str = "AscendC::{name}({tensors}, {mask}, {repeats}, {{{strides}}});"

    def takes(self, dtype: str) -> bool:
        return dtype not in self.lacks

    def repeat_cycles(self, element_bytes: int) -> int:
        return self.cycles.get(str(element_bytes), 1)

    def advance_bytes(self, position: int, element_bytes: int, repeat_stride: Int) -> Int:
        """How far the tensor at that position moves from one repeat to the next."""
        if self.whole_source and position == 1:
            return 0
        if str(position) in self.packed:
            return self.packed[str(position)] * element_bytes
        return repeat_stride * BLOCK_BYTES


def instruction(chip: Chip, name: str, mode: str = "") -> Instruction:
    return _resolved(chip.arch.id, name, mode)


def find_instruction(chip: Chip, name: str, words: Iterable[str] = ()) -> Instruction | None:
    """The call of that name, in the mode that one of `words` names. None if it is not defined."""
    keys = _definitions().get(name)
    if keys is None:
        return None
    modes = keys.get("modes")
    return instruction(chip, name, next((w for w in words if w in modes), "") if modes else "")


def library_call(name: str) -> Instruction:
    """A call on local tensors of which nothing more is known."""
    return Instruction(
        name, is_elementwise=False, aligned=(), has_count_form=False, is_library=True
    )


def instruction_for(chip: Chip, operation: str) -> Instruction | None:
    """The call that carries out an operation of a formula, if one call does."""
    name = _by_operation().get(operation)
    return instruction(chip, name) if name else None


@cache
def _definitions() -> dict[str, dict[str, Any]]:
    tables = tomllib.loads(files(__package__).joinpath("instructions.toml").read_text("utf-8"))
    return {name: keys for first, keys in tables.items() for name in (first, *keys.pop("also", ()))}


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
