"""Where garbage came from, and which calls it went through."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from cost_model.program import Position
from tilewright.linter.analysis.garbage.marks import Marks
from tilewright.linter.analysis.problems import line_of
from tilewright.reader import Doubt

Kind = Literal["unset", "random", "dummy", "stale", "outside", "workspace"]
_MOST_MARKS = 255


class NamedCall(NamedTuple):
    name: str
    position: Position


class Garbage(NamedTuple):
    kind: Kind
    """`random` and `dummy` are the padding of a DataCopyPad, and `stale` is an earlier tile."""
    source: Position | None = None
    """The load that left it."""
    reader: NamedCall | None = None
    """The first call that read it."""
    buffer: str = ""
    """Where that call read it."""
    is_whole: bool = False
    """Whether that call read only garbage from that buffer."""
    reduction: NamedCall | None = None

    @property
    def repeats_data(self) -> bool:
        """Whether the bytes repeat real elements.

        They are then finite, and do not change a maximum.
        """
        return self.kind in ("dummy", "stale")


class Leak(NamedTuple):
    """Garbage that reaches GM or the scalar unit."""

    garbage: Garbage
    sink: NamedCall
    doubt: Doubt
    tensor: str
    """The GM tensor that it reaches. It is empty for the scalar unit."""

    @property
    def call(self) -> NamedCall:
        """The call that must be corrected. Padding is harmless until it enters a reduction."""
        garbage = self.garbage
        first = garbage.reader or self.sink
        return (
            first if garbage.is_whole or garbage.kind == "outside" else garbage.reduction or first
        )

    @property
    def outcome(self) -> str:
        """The end of a sentence about `call`."""
        if self.sink == self.call:
            return f", for `{self.tensor}`" if self.tensor else ""
        where = line_of(self.sink.position, self.call.position)
        use = f"stored to `{self.tensor}`" if self.tensor else "read by the scalar unit"
        return f", and the result is {use} {where}"


class Origins:
    """Gives each kind of garbage its mark."""

    def __init__(self) -> None:
        self._marks: dict[Garbage, int] = {}
        self._listed: list[Garbage] = []

    def __getitem__(self, mark: int) -> Garbage:
        return self._listed[mark - 1]

    def mark(self, garbage: Garbage | None) -> int:
        if garbage and garbage not in self._marks and len(self._listed) < _MOST_MARKS:
            self._listed.append(garbage)
            self._marks[garbage] = len(self._listed)
        return self._marks.get(garbage, 0) if garbage else 0

    def changed(self, marks: Marks, change: Callable[[Garbage], Garbage | None]) -> Marks:
        table = np.zeros(_MOST_MARKS + 1, np.uint8)
        for mark in np.flatnonzero(np.bincount(marks.ravel())[1:]) + 1:
            table[mark] = self.mark(change(self[int(mark)]))
        return table[marks]

    def read(self, marks: Marks, call: NamedCall, buffer: str, *, is_whole: bool) -> Marks:
        def seen(old: Garbage) -> Garbage:
            return (
                old if old.reader else old._replace(reader=call, buffer=buffer, is_whole=is_whole)
            )

        return self.changed(marks, seen)
