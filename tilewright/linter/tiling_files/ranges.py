"""The sizes that an entry lets vary, and the points at which it is checked."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cost_model.errors import InputError
from tilewright.inputs import has_range
from tilewright.linter.tiling_files.entries import Entry
from tilewright.linter.values import candidates, narrowed, range_step
from tilewright.reader import Scalar

MAX_POINTS = 2000
"""Up to this many combinations, all are tried. With more, one size is varied at a time."""

SIZE_KEYS = (
    *("m", "n", "k", "batch", "indices", "passes"),
    *("heads", "kv_heads", "q_len", "kv_len", "head_dim", "v_head_dim", "page_size"),
)
"""Keys of a workload that hold one size. `shape` and `shapes` hold several."""

_NEVER_A_NAME = ("op", "formula")

Point = dict[str, Scalar]


@dataclass(frozen=True)
class SampledSize:
    """`step` is that of a range, whose `values` are only samples; it is 0 for a list."""

    values: tuple[Scalar, ...]
    step: int = 0

    @classmethod
    def of(cls, field: str, given: Any) -> SampledSize:
        if not all(isinstance(v, Scalar) for v in (given if isinstance(given, list) else [given])):
            raise InputError(field, "expected a size, a list of sizes or a range such as 1..4096")
        values = candidates(field, given)
        if not all(isinstance(value, int) for value in values):
            return cls(values)
        return cls(tuple(sorted(values)), range_step(field, given))


class Template:
    """An entry's workload, tiling and copies, with a name in place of whatever varies."""

    def __init__(self, entry: Entry) -> None:
        self.axes: dict[str, SampledSize] = {}
        self._parts: dict[str, Any] = {
            "workload": dict(self._named_sizes(entry.workload)),
            "tiling": entry.tiling,
            "copies": list(entry.copies),
        }
        used = set(_words(self._parts))
        for name in filter(used.__contains__, entry.values):
            self.axes[name] = SampledSize.of(f"values.{name}", entry.values[name])

    def _named_sizes(self, workload: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in workload.items():
            field = f"workload.{key}"
            if key in SIZE_KEYS:
                yield key, self._size(field, value)
            elif key == "shapes" and isinstance(value, list):
                yield key, [self._shape(f"{field}.{i}", shape) for i, shape in enumerate(value)]
            else:
                yield key, self._shape(field, value) if key == "shape" else value

    def _shape(self, field: str, shape: Any) -> Any:
        if isinstance(shape, str) and has_range(shape):
            shape = re.split(r"\s*[,，×]\s*", shape.strip("[]() "))
        if not isinstance(shape, list):
            return shape
        return [self._size(f"{field}.{index}", size) for index, size in enumerate(shape)]

    def _size(self, field: str, size: Any) -> Any:
        if isinstance(size, list) or (isinstance(size, str) and has_range(size)):
            self.axes[field] = SampledSize.of(field, size)
            return field
        return size

    def filled(self, point: Point) -> dict[str, Any]:
        parts: dict[str, Any] = _substituted(self._parts, point) if point else self._parts
        return parts

    def describe(self, point: Point) -> str:
        """Such as `shape [8, 4097]`, with any named value."""
        workload = self.filled(point)["workload"]
        varied = [key for key, value in workload.items() if value != self._parts["workload"][key]]
        named = {name: value for name, value in point.items() if "workload." not in name}
        shown = {**named, **{key: workload[key] for key in varied}}
        return ", ".join(f"{name} {value}" for name, value in shown.items())[:200]

    @property
    def is_literal(self) -> bool:
        """Whether the tiling is written in plain numbers, so that a fix may replace them."""
        return self.axes.keys().isdisjoint(_words(self._parts["tiling"]))

    def points(self) -> list[Point]:
        """Return the points, smallest first.

        An entry in which nothing varies has one empty point.
        """
        columns = [axis.values for axis in self.axes.values()]
        if math.prod(map(len, columns)) <= MAX_POINTS:
            rows = list(itertools.product(*columns))
        else:
            rows = _each_alone(columns)
        rows.sort(key=lambda row: math.prod(value for value in row if isinstance(value, int)))
        return [dict(zip(self.axes, row, strict=True)) for row in rows]

    def narrowed(self, point: Point, fails: Callable[[Point], bool]) -> Point:
        """Starting from the first sample that fails, bisect each range to find where the failures
        begin.
        """
        samples = {name: axis.values for name, axis in self.axes.items()}
        steps = {name: axis.step for name, axis in self.axes.items()}
        return narrowed(point, samples, steps, fails)


def _each_alone(columns: list[tuple[Scalar, ...]]) -> list[tuple[Scalar, ...]]:
    """Every value of each column, with the others all at their first or all at their last."""
    rows: dict[tuple[Scalar, ...], None] = {}
    for end in (0, -1):
        corner = [column[end] for column in columns]
        for index, column in enumerate(columns):
            rows |= {(*corner[:index], value, *corner[index + 1 :]): None for value in column}
            if len(rows) > MAX_POINTS:
                problem = f"its sizes give more cases than the limit of {MAX_POINTS}"
                raise InputError("workload", f"{problem}; split the entry")
    return list(rows)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _words(item)


def _substituted(value: Any, point: Point) -> Any:
    if isinstance(value, dict):
        return {k: v if k in _NEVER_A_NAME else _substituted(v, point) for k, v in value.items()}
    if isinstance(value, list):
        return [_substituted(item, point) for item in value]
    return point.get(value, value) if isinstance(value, str) else value
