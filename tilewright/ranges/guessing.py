"""Guess the shapes of an operator's inputs.

An OpDef has no shapes, so guesses are tried on the host.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cost_model.errors import InputError
from tilewright.cases import AttrValue, Case, HostDecision, HostFault, HostRefusal, Tensor
from tilewright.host import HostBuildError, HostProgram, OpDef, Parameter

Axes = tuple[str | int, ...]

RANGES = {"batch": "0..16", "heads": "1..32", "rows": "0..8192", "columns": "0..16384"}
_TRIED_AT: Mapping[str | int, int] = {"batch": 2, "heads": 4, "rows": 48, "columns": 128}
_FULL_SHAPES: tuple[Axes, ...] = (
    ("rows", "columns"),
    ("columns",),
    ("batch", "rows", "columns"),
    ("batch", "heads", "rows", "columns"),
)
_LAST_AXIS_NAMES = ("gamma", "beta", "bias")
"""By the vendor's convention, an input with such a name has the size of the last axis."""
_INDICES = re.compile(r"(?i)(^|_)(indices|idx|ids?)$")
"""An input with such a name most often has one element for each row."""
_MAX_GUESSES = 1000
"""The limit applies to each full shape."""


class Guess(NamedTuple):
    inputs: tuple[Axes | None, ...]
    """None for an optional input that is left out."""
    outputs: Axes | None
    """The shape of every output, where InferShape does not give them."""
    doubt: str = ""
    """Why the host did not accept it."""


def guess_shapes(
    host: HostProgram, definition: OpDef, combination: int, attrs: Mapping[str, AttrValue]
) -> Guess:
    """Return the most likely guess that the host accepts, with as many optional inputs as
    possible.
    """
    prober = _Prober(host, definition, combination, attrs)
    first = None
    for full in _FULL_SHAPES:
        guesses = list(itertools.islice(_required(definition.inputs, full), _MAX_GUESSES))
        found = prober.first_accepted(guesses, full)
        if not found.doubt:
            return _with_optional(prober, definition.inputs, found, full)
        first = first or found
    assert first is not None
    return first


def _shapes(parameter: Parameter, full: Axes) -> list[Axes]:
    """Return the possible shapes, the most likely first.

    They include those of a weight, a scale for each row, and a scalar.
    """
    if parameter.needs_value:
        return [(1,)]
    first = full[-1:] if parameter.name.lower() in _LAST_AXIS_NAMES else full
    first = full[:1] if _INDICES.search(parameter.name) else first
    shapes = [first, full, full[-1:], full[:-1], (*full[:-1], 1), (1,), full[:1], full[::-1]]
    return list(filter(None, dict.fromkeys(shapes)))


def _required(inputs: Sequence[Parameter], full: Axes) -> Iterator[tuple[Axes | None, ...]]:
    """Yield shapes for the required inputs.

    Guesses in which fewer inputs differ from their most likely shape come first.
    """
    needed = {i: _shapes(each, full) for i, each in enumerate(inputs) if each.kind != "optional"}
    free = [index for index in reversed(needed) if needed[index][1:]]
    base = {index: shapes[0] for index, shapes in needed.items()}
    for count in range(len(free) + 1):
        for changed in itertools.combinations(free, count):
            for shapes in itertools.product(*(needed[index][1:] for index in changed)):
                chosen = base | dict(zip(changed, shapes, strict=True))
                yield tuple(map(chosen.get, range(len(inputs))))


def _with_optional(prober: _Prober, inputs: Sequence[Parameter], found: Guess, full: Axes) -> Guess:
    for index in (index for index, axes in enumerate(found.inputs) if axes is None):
        shapes = _shapes(inputs[index], full)
        tried = [(*found.inputs[:index], axes, *found.inputs[index + 1 :]) for axes in shapes]
        more = prober.first_accepted(tried, full)
        found = found if more.doubt else more
    return found


class _Prober:
    def __init__(
        self, host: HostProgram, definition: OpDef, combination: int, attrs: Mapping[str, AttrValue]
    ) -> None:
        self._host, self._definition = host, definition
        self._combination, self._attrs = combination, dict(attrs)

    def first_accepted(self, guesses: list[tuple[Axes | None, ...]], full: Axes) -> Guess:
        """Return the first guess that the host accepts.

        If there is none, return the first guess with the reason.
        """
        doubt = ""
        for outputs in (None, full):
            try:
                cases = self._host.run(self._case(inputs, outputs) for inputs in guesses)
            except HostBuildError:
                raise
            except InputError as error:
                doubt = str(error).split(".", 2)[-1]
                continue
            for inputs, case in zip(guesses, cases, strict=True):
                if isinstance(case.host, HostDecision):
                    return Guess(inputs, outputs)
            match cases[0].host:
                case HostFault(fault=said) | HostRefusal(refused=said):
                    return Guess(guesses[0], outputs, said or "it gives no reason")
        return Guess(guesses[0], full, doubt)

    def _case(self, inputs: tuple[Axes | None, ...], outputs: Axes | None) -> Case:
        definition = self._definition
        return Case(
            inputs=tuple(map(self._tensor, definition.inputs, inputs)),
            outputs=outputs and tuple(self._tensor(each, outputs) for each in definition.outputs),
            attrs=self._attrs,
        )

    def _tensor(self, parameter: Parameter, axes: Axes | None) -> Tensor | tuple[Tensor] | None:
        if axes is None:
            return None
        tensor = Tensor(
            shape=tuple(_TRIED_AT.get(axis, 1) for axis in axes),
            dtype=parameter.dtypes[self._combination],
            format=parameter.formats[self._combination],
            value=1 if parameter.needs_value else None,
        )
        return (tensor,) if parameter.kind == "list" else tensor
