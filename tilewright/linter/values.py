"""The values that a kernel is checked with, and those that follow from them.

A range is tried at its edges and alignment classes, not at every value.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence

from tilewright.inputs import is_literal, value_parts
from tilewright.linter.expressions import Expression, in_order
from tilewright.reader import Scalar

Given = Scalar | Sequence[Scalar]

WHOLE_RANGE_VALUES = 16
"""A range of no more values than this is tried in full."""

_EDGES = (8, 16, 32, 64, 128, 256, 512, 4096, 65536)


class Values:
    """Named values. Those that are written in terms of others follow them, and vary with them."""

    def __init__(self, given: Mapping[str, Given]) -> None:
        named = {name.strip(): value for name, value in given.items()}
        self.derived = derived_values("values", named)
        free = {name: value for name, value in named.items() if name not in self.derived}
        self.choices = {name: candidates(f"values.{name}", it) for name, it in free.items()}
        self.steps = {name: range_step(f"values.{name}", it) for name, it in free.items()}
        self.names = set(named)
        self.operands = {name for each in self.derived.values() for name in each.names}

    def completed(self, chosen: Mapping[str, Scalar]) -> dict[str, Scalar]:
        """One of each of the `choices`, with the values that follow from them."""
        values = dict(chosen)
        for name, expression in self.derived.items():
            values[name] = expression(values)
        return values


def derived_values(field: str, given: Mapping[str, object]) -> dict[str, Expression]:
    """Those of `given` that are expressions, each after the ones that it uses."""
    return in_order(
        {
            name: Expression(f"{field}.{name}", text, given)
            for name, text in given.items()
            if isinstance(text, str) and text != name and is_expression(text, given)
        }
    )


def is_expression(text: str, known: Collection[str]) -> bool:
    """Whether it is a known name or has arithmetic. `1-8` is a range, and `1e-6` a number."""
    plain = unicodedata.normalize("NFKC", text).strip()
    if plain in known or re.search(r"\w\s*\(", plain):
        return True
    if re.search(r"[,;、~]|\.\.", plain):
        return False
    plain = plain.strip("\"'[](){} ")
    return not is_literal(plain) and bool(re.search(r"[-+*/%×]", plain))


def candidates(field: str, given: Given) -> tuple[Scalar, ...]:
    """The values to try, in the order given; a range goes upward. `field` is named in errors."""
    found: list[Scalar] = []
    for part in value_parts(field, given):
        if isinstance(part, range):
            found += sample_range(part.start, part.stop - 1, part.step)
        else:
            found.append(part)
    return tuple(dict.fromkeys(found))


def sample_range(low: int, high: int, step: int = 1) -> tuple[int, ...]:
    """The ends of a range, and the values on and beside its first and last alignment edges."""
    whole = range(low, high + 1, step)
    if (high - low) // step < WHOLE_RANGE_VALUES:
        return tuple(whole)
    edges = {low, high}
    edges.update(edge for size in _EDGES for edge in (low + -low % size, high // size * size))
    edges.update(2**power for power in range(high.bit_length()))
    on_grid = {edge - (edge - low) % step for edge in edges}
    near = {edge + offset for edge in on_grid for offset in (-step, 0, step)}
    return tuple(sorted(value for value in near if value in whole))


def range_step(field: str, given: Given) -> int:
    """The step of a range, or 0 for anything else, which has no values between its samples."""
    first, *others = value_parts(field, given)
    return first.step if isinstance(first, range) and not others else 0


def narrowed(
    failing: Mapping[str, Scalar],
    samples: Mapping[str, Sequence[Scalar]],
    steps: Mapping[str, int],
    fails: Callable[[dict[str, Scalar]], bool],
) -> dict[str, Scalar]:
    """Starting from the first samples that fail, bisect each range to find where the failures
    begin.
    """
    point = dict(failing)
    for name, step in steps.items():
        index = samples[name].index(point[name])
        low, high = samples[name][index - 1], point[name]
        if step and index and isinstance(low, int) and isinstance(high, int):
            while high - low > step:
                middle = low + (high - low) // step // 2 * step
                low, high = (low, middle) if fails({**point, name: middle}) else (middle, high)
            point[name] = high
    return point
