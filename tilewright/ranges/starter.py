"""Write a first ranges file from an operator's OpDef."""

from __future__ import annotations

import json
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from cost_model.errors import InputError
from tilewright.cases import TENSOR_BITS, AttrValue
from tilewright.host import Attribute, HostProgram, OpDef, Parameter
from tilewright.ranges.guessing import RANGES, Axes, Guess, guess_shapes

_MAX_ENTRIES = 8
_PLACEHOLDERS: dict[str, AttrValue] = {
    "bool": False,
    "int": 1,
    "float": 1.0,
    "string": "",
    "list_bool": (False,),
    "list_int": (1,),
    "list_float": (1.0,),
    "list_list_int": ((1,),),
}


class Starter(NamedTuple):
    text: str
    doubts: tuple[str, ...]
    """What the user must correct. The text of the file has these as comments."""


def starter_file(host: HostProgram, build: dict[str, Any]) -> Starter:
    """Write the text of a first ranges file. `build` has the keys with which the host was built."""
    definition = host.definition
    if definition is None:
        raise InputError("op_host", "has no OpDef to start from; write the ranges file by hand")
    attrs = {each.name: _attr(each) for each in definition.attrs if _needs_value(each)}
    families = _type_families(definition)
    if not families:
        raise InputError("op_host", "has an OpDef with no known types; write the file by hand")
    guesses = [guess_shapes(host, definition, each[0], attrs) for each in families[:_MAX_ENTRIES]]
    doubts = list(_doubts(definition, guesses, families[_MAX_ENTRIES:]))
    used = {axis for guess in guesses for axes in guess.inputs for axis in axes or ()}
    used |= {axis for guess in guesses for axis in guess.outputs or ()}
    about = (
        f"The calls of {definition.type} that `tilewright lint --run-host` checks. The types and "
        "attributes are from the OpDef. The shapes and their ranges are guesses: correct them."
    )
    lines = [*_comment(about), *(line for doubt in doubts for line in _comment(doubt))]
    lines += ["version: 1", *([f"build: {_flow(build)}"] if build else [])]
    lines += ["symbols:", *(f"  {name}: {RANGES[name]}" for name in RANGES if name in used)]
    lines.append("entries:")
    for family, guess in zip(families, guesses, strict=False):
        first, *rest = _entry(definition, family, guess, attrs)
        lines += [f"  - {first}", *(f"    {line}" for line in rest)]
    return Starter("\n".join(lines) + "\n", tuple(doubts))


def _needs_value(attr: Attribute) -> bool:
    return attr.required or attr.default is not None


def _attr(attr: Attribute) -> AttrValue:
    return _PLACEHOLDERS[attr.type] if attr.default is None else attr.default


def _type_families(definition: OpDef) -> list[list[int]]:
    """Group the combinations of types. Those that differ in only one type, `T`, share an entry."""
    parameters = (*definition.inputs, *definition.outputs)
    distinct = {
        tuple((each.dtypes[index], each.formats[index]) for each in definition.inputs): index
        for index in reversed(range(definition.combinations))
        if all(each.dtypes[index] in TENSOR_BITS for each in parameters)
    }
    families: dict[object, list[int]] = defaultdict(list)
    for index in sorted(distinct.values()):
        leader = parameters[0].dtypes[index]
        types = (
            None if each.dtypes[index] == leader else each.dtypes[index] for each in parameters
        )
        families[*types, *(each.formats[index] for each in parameters)].append(index)
    return list(families.values())


def _entry(
    definition: OpDef, family: list[int], guess: Guess, attrs: dict[str, AttrValue]
) -> Iterator[str]:
    leader = (*definition.inputs, *definition.outputs)[0]
    if len(family) > 1:
        yield f"symbols: {_flow({'T': [leader.dtypes[index] for index in family]})}"
    yield "inputs:" if definition.inputs else "inputs: []"
    for parameter, axes in zip(definition.inputs, guess.inputs, strict=True):
        absent = f"null  # {parameter.name} is optional, and no shape was found for it"
        yield f"  - {absent if axes is None else _tensor(parameter, axes, family)}"
    if guess.outputs:
        yield "outputs:"
        yield from (f"  - {_tensor(each, guess.outputs, family)}" for each in definition.outputs)
    # JSON has no infinity, and a default need not be written.
    written = {k: v for k, v in attrs.items() if "Infinity" not in json.dumps(v)}
    if written:
        yield f"attrs: {_flow(written)}"


def _tensor(parameter: Parameter, axes: Axes, family: list[int]) -> str:
    dtypes, form = {parameter.dtypes[index] for index in family}, parameter.formats[family[0]]
    keys = {
        "name": parameter.name,
        "shape": axes,
        "dtype": "T" if len(dtypes) > 1 else dtypes.pop(),
        "format": None if form == "ND" else form,
        "value": 1 if parameter.needs_value else None,
        "optional": parameter.kind == "optional" or None,
    }
    tensor = {key: value for key, value in keys.items() if value is not None}
    return _flow([tensor] if parameter.kind == "list" else tensor)


def _doubts(definition: OpDef, guesses: list[Guess], left_out: list[list[int]]) -> Iterator[str]:
    for number, guess in enumerate(guesses, 1):
        if guess.doubt:
            yield f"The host accepts none of the guessed shapes for entry {number}: {guess.doubt}"
    if any(guess.outputs for guess in guesses):
        yield "InferShape does not give the outputs, so their shapes are guesses too."
    for parameter in definition.inputs:
        if parameter.needs_value:
            yield f"The host reads the elements of {parameter.name}: correct its `value`."
    without_default = [each for each in definition.attrs if each.default is None]
    if names := ", ".join(each.name for each in without_default if each.required):
        yield f"These attributes have no default, so their values are guesses: {names}."
    if names := ", ".join(each.name for each in without_default if not each.required):
        yield f"These optional attributes have no default, and are left out: {names}."
    if left_out:
        yield f"{sum(map(len, left_out))} more combinations of types are not listed."


def _comment(text: str) -> list[str]:
    printable = "".join(each if each.isprintable() else " " for each in text)
    return textwrap.wrap(printable, 100, initial_indent="# ", subsequent_indent="# ")


def _flow(value: object) -> str:
    plain = json.loads(json.dumps(value))
    return yaml.safe_dump(plain, default_flow_style=True, sort_keys=False, width=2**20).strip()
