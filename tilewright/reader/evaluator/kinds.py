"""One evaluation for each kind of core. The other cores of that kind get a copy of its result.

The copies share every node that is the same on all cores, which is most of them.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any

from cost_model.isa import Instruction
from cost_model.program import Position
from tilewright.reader.doubt import Doubt
from tilewright.reader.evaluator import fills
from tilewright.reader.evaluator.lockstep import Lockstep, PerCore
from tilewright.reader.launch import CoreRun
from tilewright.reader.limits import MAX_CORES_TOGETHER
from tilewright.reader.nodes import Argument, Descriptor, Read, ReadCompute, ReadCopy

_Builder = Callable[[int, dict[int, Any]], Any]
"""Makes a value for the core at an index of the group. The dict has what was made for it so far."""

_SAME_ON_ALL_CORES = frozenset(
    {int, bool, float, str, type(None), frozenset}
    | {Position, Doubt, Instruction, Descriptor, Argument}
)
"""These types never hold a `PerCore`, because it becomes a plain integer before they are made."""


class Kinds:
    """The cores of one launch. `evaluate` runs the kernel with a number of a core."""

    def __init__(self, count: int, evaluate: Callable[[int], CoreRun]) -> None:
        self._count, self._evaluate = count, evaluate
        self._found: dict[int, tuple[CoreRun, _Builder | None, int]] = {}

    def is_known(self, core: int) -> bool:
        """Whether a core of the same kind was already evaluated."""
        return core in self._found

    def known_in(self, cores: range) -> set[object]:
        """The kinds that some of these cores are known to have."""
        return {run.kind for core, (run, _, _) in self._found.items() if core in cores}

    def run_of(self, core: int) -> CoreRun:
        if core not in self._found:
            self._add_kind(core)
        shared, build, index = self._found[core]
        run: CoreRun = build(index, {}) if build else copy(shared)
        run.core, run.paths = core, []
        return run

    def _add_kind(self, first: int) -> None:
        others = [core for core in range(self._count) if core != first and core not in self._found]
        group = Lockstep([first, *others][:MAX_CORES_TOGETHER])
        run = self._evaluate(group.core_number)
        # `fills.take_sizes_from` changes the nodes of such a run, so no other core can share them.
        is_own = fills.sized_by_data(run)
        _ = run.copies, run.matmuls, run.fills  # Copying these lists is quicker than finding them.
        build = _Copier().builder(run)
        for index, core in enumerate(group.cores[: 1 if is_own else None]):
            self._found[core] = run, build, index
        group.cores = group.cores[:1]


class _Copier:
    """Finds each `PerCore` in a run, and makes builders for all objects that contain one."""

    def __init__(self) -> None:
        self._builders: dict[int, _Builder | None] = {}

    def builder(self, value: Any) -> _Builder | None:
        """None if the value is the same on all cores."""
        key = id(value)
        if key not in self._builders:
            self._builders[key] = None  # An allocation refers to itself.
            self._builders[key] = self._new_builder(value)
        return self._builders[key]

    def _new_builder(self, value: Any) -> _Builder | None:
        if type(value) is PerCore:
            numbers = value.values
            # A `PerCore` from a loop that an earlier run recorded has a single value.
            return lambda index, _: numbers[min(index, len(numbers) - 1)]
        if isinstance(value, Read) and not _uses_gm(value):
            return None
        kind: Any = type(value)
        items, slots = _items_of(value), _slots_of(kind)
        attributes = getattr(value, "__dict__", {})
        parts = [*items, *[getattr(value, name) for name in slots], *attributes.values()]
        changing = [
            (position, build)
            for position, part in enumerate(parts)
            if type(part) not in _SAME_ON_ALL_CORES and (build := self.builder(part))
        ]
        if not changing:
            return None
        key, count, names = id(value), len(items), list(attributes)

        def build_again(index: int, made: dict[int, Any]) -> Any:
            if key not in made:
                own = parts.copy()
                for position, build in changing:
                    own[position] = build(index, made)
                made[key] = clone = _made_of(kind, own[:count])
                for position, name in enumerate(slots, count):
                    setattr(clone, name, own[position])
                if names:
                    clone.__dict__ = dict(zip(names, own[count + len(slots) :], strict=True))
            return made[key]

        return build_again


def _uses_gm(call: Read) -> bool:
    """Whether a call has a GM address, which may differ between cores.

    All its other numbers are plain integers. See `known`, `argument_of` and `place_of`.
    """
    if isinstance(call, ReadCompute):
        places = [each.place for each in call.operands] + [each.place for each in call.accesses]
        return bool(call.inside) or any(place.buffer.memory == "gm" for place in places)
    return isinstance(call, ReadCopy) and call.gm_side is not None


def _items_of(value: Any) -> Any:
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    return value if isinstance(value, tuple | list | set) else ()


@cache
def _slots_of(kind: Any) -> tuple[str, ...]:
    return tuple(name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))


def _made_of(kind: Any, items: list[Any]) -> Any:
    """A new object with these items, and with no attributes yet."""
    if issubclass(kind, tuple):
        return tuple.__new__(kind, items)
    if kind is dict:
        return dict(zip(items[::2], items[1::2], strict=True))
    return kind(items) if kind in (list, set) else object.__new__(kind)
