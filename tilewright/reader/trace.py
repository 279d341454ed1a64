"""A core's calls in the order in which they were read, with marks for the flow between them.

A program lists both sides of an unknown branch one after the other, and folds the iterations that
were skipped into a loop. The marks say where that happened, so that the order between pipes can be
followed along each path.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from cost_model.program import Position
from tilewright.reader.nodes import Read


class Guard(NamedTuple):
    """One side of one unknown branch, or the inside of a loop of unknown length."""

    number: int
    """The same for both sides."""
    site: Position
    side: bool
    is_on_data: bool
    is_loop: bool = False


Guards: TypeAlias = frozenset[Guard]
"""What must hold for a call to be made."""


class Keep(NamedTuple):
    """A point that a later `Resume` or `Meet` refers to."""

    label: int


class Resume(NamedTuple):
    """The next steps continue from the `Keep` with this label."""

    label: int
    guards: Guards


class Meet(NamedTuple):
    """Two paths join. The next steps continue from here, or from the `Keep` with this label."""

    label: int
    guards: Guards


class Skip(NamedTuple):
    """Iterations of a loop were left out here."""

    first: int
    """The index in the trace at which the loop starts."""
    is_regular: bool
    """Whether the skipped iterations leave flags and queues unchanged."""


class Unseen(NamedTuple):
    """Code whose waits were not read. It may order anything."""

    has_flags: bool = False
    """Whether it may also set or wait for the kernel's own flags."""
    has_queues: bool = False
    has_cores: bool = False
    """Whether it may wait for other cores."""


class Mutex(NamedTuple):
    pipe: str
    id: int | None
    locks: bool


class Release(NamedTuple):
    """Queues wait for the buffers that were freed, as at `Reset`. None stands for every queue."""

    queue: Read | None = None


class Fence(NamedTuple):
    """One pipe waits for another, without using a flag of the kernel."""

    source: str
    target: str


Step: TypeAlias = Read | Keep | Resume | Meet | Skip | Unseen | Mutex | Release | Fence

VECTOR_RESULT = Fence("V", "S")
"""The scalar unit reads a register of the vector unit. Whether it waits first is not checked."""
ANYTHING = Unseen(has_flags=True, has_queues=True, has_cores=True)
