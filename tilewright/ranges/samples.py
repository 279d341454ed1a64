"""The points of a family at which the host was run, with what it decided."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from cost_model.chips import Chip
from tilewright.cases import (
    Case,
    HostDecision,
    HostFault,
    HostRefusal,
    tensors_of,
)
from tilewright.ranges.family import Family, Point
from tilewright.ranges.symbols import SizeSet

RunHost = Callable[[list[Case]], list[Case]]


class Group(NamedTuple):
    """Shapes for which the host made similar decisions.

    The fields are ordered from the most important to the least.
    """

    outcome: tuple[object, ...]
    """A tiling key, a refusal, or a fault with its place."""
    types: tuple[object, ...]
    """The types of the inputs, with None for an absent one.

    The kernel is compiled separately for each combination.
    """
    cores: str = ""
    zeros: tuple[str, ...] = ()
    """The fields of TilingData that are 0, such as an empty tail."""


@dataclass(frozen=True, eq=False)
class Sample:
    point: Point
    case: Case
    group: Group
    fields: Mapping[str, int]
    """The whole numbers that the host decided."""
    size: tuple[int, ...]
    """A sort key, from the smallest shape to the largest."""

    @property
    def is_refused(self) -> bool:
        return isinstance(self.case.host, HostRefusal)

    @property
    def is_doubtful(self) -> bool:
        """Whether no kernel runs for this shape, although one might with the vendor's real tiling
        API.
        """
        host = self.case.host
        return isinstance(host, HostRefusal | HostFault) and host.approximate


class Samples:
    """Runs the host once for each point."""

    def __init__(self, family: Family, run: RunHost, chip: Chip) -> None:
        self.family, self._run, self._chip = family, run, chip
        self.sizes = {
            axis: symbol
            for axis, symbol in enumerate(family.symbols.values())
            if isinstance(symbol, SizeSet) and symbol.count > 1
        }
        """The symbols that are sizes, by their position in a point."""
        self.found: dict[Point, Sample] = {}
        self.boundaries: list[Sample] = []
        """The shapes next to a change of tiling key, or next to a refusal."""
        self._ruled_out: set[Point] = set()

    def add(self, points: Iterable[Point], most: float = math.inf) -> None:
        """Run the first `most` of the points that are new and that `where` allows."""
        cases: dict[Point, Case] = {}
        for point in points:
            if len(cases) >= most:
                break
            if point not in self.found and point not in cases and point not in self._ruled_out:
                case = self.family.case_at(point)
                if case and _bytes_of(case) <= self._chip.memory_bytes:
                    cases[point] = case
                else:
                    self._ruled_out.add(point)
        for point, case in zip(
            cases, self._run(list(cases.values())) if cases else (), strict=True
        ):
            self.found[point] = self._sample(point, case)

    def at(self, point: Point) -> Sample | None:
        self.add([point])
        return self.found.get(point)

    def accepted(self) -> list[Sample]:
        """Return the shapes that the host did not refuse, smallest first."""
        kept = (sample for sample in self.found.values() if not sample.is_refused)
        return sorted(kept, key=lambda sample: sample.size)

    def _sample(self, point: Point, case: Case) -> Sample:
        host, tensors = case.host, [tensors_of(each) for each in case.inputs]
        types = tuple((each[0].dtype, each[0].format) if each else None for each in tensors)
        size = (size_of(case), sum(abs(point[axis]) for axis in self.sizes))
        if not isinstance(host, HostDecision):
            outcome = ("fault", host.path, host.line) if isinstance(host, HostFault) else ()
            return Sample(point, case, Group(outcome, types), {}, size)
        fields = dict(_whole_numbers(host.tiling_data))
        zeros = tuple(name for name, value in fields.items() if not value)
        key = ("key", host.tiling_key, host.schedule_mode)
        group = Group(key, types, self._cores(host.block_dim), zeros)
        workspace = {"workspace:bytes": host.workspace_bytes}
        launch = {"blockDim": host.block_dim}
        return Sample(point, case, group, launch | fields | workspace, size)

    def _cores(self, count: int) -> str:
        if count in (self._chip.vector_cores, self._chip.cube_cores):
            return f"all {count}"
        return str(count) if count < 2 else "some" if count < self._chip.vector_cores else "more"


def moved(point: Point, axis: int, value: int) -> Point:
    return (*point[:axis], value, *point[axis + 1 :])


def size_of(case: Case) -> int:
    """Return the number of elements of the largest input."""
    return max((math.prod(it.shape) for each in case.inputs for it in tensors_of(each)), default=0)


def _bytes_of(case: Case) -> int:
    arguments = (*case.inputs, *(case.outputs or ()))
    return sum(tensor.size_bytes for each in arguments for tensor in tensors_of(each))


def _whole_numbers(value: object, path: str = "") -> Iterator[tuple[str, int]]:
    """Yield the whole numbers in a value.

    Only the first item of an array is used, because an array usually has one item for each core or
    tensor.
    """
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _whole_numbers(item, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and value:
        yield from _whole_numbers(value[0], path)
    elif isinstance(value, int):
        yield path, int(value)
