"""A workload whose sizes are ranges, and how those sizes make the view that a kernel
iterates over.
"""

from __future__ import annotations

import copy
import itertools
import math
import random
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from cost_model.errors import InputError
from cost_model.schema import parse_integers
from cost_model.workloads import OPERATORS, AnyOperator, Axes, parse_op, read_workload
from tilewright.inputs import value_parts

Sizes = tuple[int, ...]
"""One value for each dynamic size, in order."""

_COUNTS = ("batch", "m", "n", "k", "indices")
_NO_PRODUCT = "the shape that its kernel iterates over is not a product of its sizes"
_REFUSED_OPS = {
    "cat": _NO_PRODUCT,
    "pad": _NO_PRODUCT,
    "slice": _NO_PRODUCT,
    "rope": "the shapes of its key, cos and sin cannot change with the ranges",
    "attention": "a table has no fields for its blocks; ask for a recommendation for each shape",
    "grouped_matmul": "its tiling depends on the size of every group",
}
_REFUSED_KEYS = {
    "strides": "the strides of a window are valid for one shape only",
    **dict.fromkeys(("dequant", "b_dtype", "epilogue"), "tables cover only the plain matmul"),
    "shared": "the number of cores is a part of the definition of a shared load",
}


class SizeRange(NamedTuple):
    """A dynamic size. `name` is that of its C++ parameter."""

    name: str
    values: range


class ViewAxis(NamedTuple):
    """`factor` times the product of some dynamic sizes, given by position."""

    factor: int
    sizes: tuple[int, ...]


class RangedWorkload:
    """A workload as the routes take it, with ranges such as `1..4096` in place of sizes."""

    least_size = 1
    """The least start of a range. A size of 0 is never among its values."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.sizes: list[SizeRange] = []
        self._fields = copy.deepcopy(dict(given))
        self._places: list[tuple[Any, Any, int]] = []
        self._read_ranges(op_of(given))

    @property
    def lows(self) -> Sizes:
        return tuple(size.values[0] for size in self.sizes)

    @property
    def highs(self) -> Sizes:
        return tuple(size.values[-1] for size in self.sizes)

    def at(self, sizes: Sizes) -> AnyOperator:
        return read_workload(self.fields([*sizes]))

    def fields(self, sizes: list[Any]) -> dict[str, Any]:
        """The workload's keys, with these in place of the ranges."""
        for holder, key, position in self._places:
            holder[key] = sizes[position]
        return copy.deepcopy(self._fields)

    def corners(self) -> list[Sizes]:
        """The largest shape first."""
        return list(itertools.product(*zip(self.highs, self.lows, strict=True)))

    def samples(self, seed: int) -> Iterator[Sizes]:
        """Shapes drawn evenly, and in turn evenly on a log scale, so that small ones count too."""
        rng = random.Random(seed)

        def by_scale(values: range) -> int:
            drawn = values[0] * ((values[-1] + values.step) / values[0]) ** rng.random()
            return values[min(max(int(drawn) - values[0], 0) // values.step, len(values) - 1)]

        draws: list[Callable[[range], int]] = [by_scale, rng.choice]
        for draw in itertools.cycle(draws):
            yield tuple(draw(size.values) for size in self.sizes)

    def _read_ranges(self, op: str) -> None:
        fields = self._fields
        key = "to" if op == "broadcast" else "shape"
        followed: list[int | None] = []
        if key in fields:
            shape = fields[key] = _axes_of(f"workload.{key}", fields[key], self.least_size)
            followed = [self._add(key, shape, axis, f"dim{axis}") for axis in range(len(shape))]
        if op == "broadcast" and "shape" in fields:
            self._follow("workload.shape", fields, followed)
        for other in ("k_shape", "cos_shape"):
            if fields.get(other):
                self._follow(f"workload.{other}", fields, followed, other)
        operands = fields.get("operands")  # Operands of a wrong type are refused with the workload.
        for name, operand in operands.items() if isinstance(operands, dict) else ():
            if isinstance(operand, dict) and "shape" in operand:
                self._follow(f"workload.operands.{name[:40]}.shape", operand, followed)
        for name in _COUNTS:
            if name in fields:
                fields[name] = _size_of(f"workload.{name}", str(fields[name]), self.least_size)
                self._add(name, fields, name, name)

    def _add(self, field: str, holder: Any, key: Any, name: str) -> int | None:
        """Take `holder[key]` as a dynamic size if it is a range, and give its position."""
        if holder[key] in (-1, -2):
            raise InputError(f"workload.{field}", f"write a range like 1..4096 for {holder[key]}")
        if not isinstance(holder[key], range):
            return None
        self._places.append((holder, key, len(self.sizes)))
        self.sizes.append(SizeRange(name, holder[key]))
        return len(self.sizes) - 1

    def _follow(
        self, field: str, operand: dict[str, Any], followed: list[int | None], key: str = "shape"
    ) -> None:
        """An operand's axis that is -1, or the same range, is the axis that it broadcasts with."""
        shape = operand[key] = _axes_of(field, operand[key], self.least_size)
        for axis in range(-len(shape), 0):
            position = followed[axis] if -axis <= len(followed) else None
            if position is not None and shape[axis] in (-1, self.sizes[position].values):
                self._places.append((shape, axis, position))
            elif isinstance(shape[axis], range) or (position is not None and shape[axis] != 1):
                raise InputError(
                    field,
                    f"axis {len(shape) + axis} does not broadcast over the whole range; "
                    "write 1, or -1 to follow a dynamic axis",
                )


class DynamicWorkload(RangedWorkload):
    """One that a table can serve: each axis of its view is a product of its sizes."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        _check_supported(given)
        super().__init__(given)
        if not self.sizes:
            raise InputError(
                "workload",
                "no size is a range; write one like 1..4096, or use `recommend` for one shape",
            )
        self.at(self.lows)
        self.largest = self.at(self.highs)
        self.axes = self._view_axes()

    def view(self, sizes: Sizes) -> Axes:
        return tuple(axis.factor * math.prod(sizes[i] for i in axis.sizes) for axis in self.axes)

    def with_view(self, view: Axes) -> AnyOperator:
        """A workload that has this view, in range or not. Each axis is a multiple of its factor."""
        sizes = list(self.highs)
        for axis, length in zip(self.axes, view, strict=True):
            for position in axis.sizes:
                sizes[position] = length // axis.factor if position == axis.sizes[0] else 1
        return self.at(tuple(sizes))

    def _view_axes(self) -> list[ViewAxis]:
        """Find the axes by trial.

        With every size 2, no axis is removed, and a size of 3 shows which axis it goes into.
        """
        twos = (2,) * len(self.sizes)
        view = self.at(twos).views()[0]
        try:
            bumped = [self.at((*twos[:i], 3, *twos[i + 1 :])).views()[0] for i in range(len(twos))]
        except ValueError:
            raise InputError(
                "workload.shape", "an axis that is split into two halves cannot be a range"
            ) from None
        axes = []
        for axis, length in enumerate(view):
            sizes = tuple(i for i, other in enumerate(bumped) if other[axis] != length)
            axes.append(ViewAxis(length // 2 ** len(sizes), sizes))
        return axes


def op_of(given: Mapping[str, Any]) -> str:
    if "op" not in given:
        raise InputError("workload.op", "is missing; name an operator, such as softmax")
    try:
        return parse_op(str(given["op"]), OPERATORS)
    except ValueError as error:
        raise InputError("workload.op", str(error)) from None


def _check_supported(given: Mapping[str, Any]) -> None:
    if (op := op_of(given)) in _REFUSED_OPS:
        raise InputError("workload.op", f"{op} has no table: {_REFUSED_OPS[op]}")
    for key, why in _REFUSED_KEYS.items():
        if given.get(key):
            raise InputError(f"workload.{key}", f"is not supported in a table: {why}")


def _axes_of(field: str, shape: Any, least: int) -> list[int | range]:
    is_list = isinstance(shape, Iterable) and not isinstance(shape, str)
    text = ",".join(map(str, shape)) if is_list else str(shape)
    try:
        return list(parse_integers(text))
    except ValueError:
        text = unicodedata.normalize("NFKC", text).strip("\"' ").strip("()[]{} ").removesuffix(",")
    parts = [part.strip() for part in re.split("[,xX×*、]", text)]
    if any(re.match(r"0\d\d\b", part) for part in parts[1:]):
        raise InputError(field, f"{text!r} seems to use a thousands separator; write 1000")
    return [_size_of(field, part, least) for part in parts]


def _size_of(field: str, text: str, least: int) -> int | range:
    part = value_parts(field, text)[0]
    values = range(part, part + 1) if type(part) is int else part
    if not isinstance(values, range) or re.search("[,;、]", unicodedata.normalize("NFKC", text)):
        raise InputError(field, f"{text[:60]!r} is not a whole number or a range like 1..4096:64")
    if values[0] == values[-1]:
        return values[0]
    if values[0] < least:
        raise InputError(
            field, f"the range {text!r} starts at {values[0]}; the minimum size is {least}"
        )
    return values if values[0] else values[1:]
