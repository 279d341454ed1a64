"""What a case says about the arguments of a kernel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from cost_model.program import Position

Scalar = bool | int | float | str
"""A value that the user gives for a name in the source."""
TILING = "tiling"
"""The first part of the name of each field of TilingData, as in `tiling.split.perCore`."""


class Entry(NamedTuple):
    """A `__global__` function."""

    name: str
    span: Position
    pointers: tuple[str, ...]
    """The names of its parameters that are addresses."""


class GmArgument(NamedTuple):
    """The memory behind one address. A size of None is unknown."""

    size_bytes: int | None = None
    is_absent: bool | None = False
    """Whether the argument is optional and not given, so that its address is null.

    None if the case does not say.
    """
    is_output: bool = False
    """Whether the kernel must fill this tensor. False for a tensor that is updated in place."""
    library_bytes: int = 0
    """For a workspace, the size of the part at its start that belongs to the vendor's library."""
    members: int | None = None
    """The number of tensors in a tensor list. Each is an argument named by `member_name`."""
    shape: tuple[int, ...] = ()
    shape_words: int = 0
    """The number of 64-bit words that describe the shapes of a tensor list."""
    elements: tuple[float, ...] = ()
    """The first elements, if the case gives them. A single number applies to all elements."""
    element_bytes: int = 0


class Binding(NamedTuple):
    """One call of one entry."""

    entry: Entry
    arguments: Mapping[str, GmArgument]
    """The key is the name of the parameter."""
    tiling: str | None = None
    """The parameter that holds TilingData."""
    narrowed: Mapping[str, tuple[int, str]] = {}
    """The fields of TilingData that were too narrow: the value that the host set, and the type."""
    is_warm: bool = False
    """Whether the tensors were just used, so that they may be in L2."""


def member_name(argument: str, index: int) -> str:
    return f"{argument}[{index}]"
