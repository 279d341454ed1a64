"""An operator's OpDef, as data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tilewright.cases import AttrValue

AttrType = Literal[
    "bool", "int", "float", "string", "list_bool", "list_int", "list_float", "list_list_int"
]
_MAX_COMBINATIONS = 1024
_REQUIRED, _DYNAMIC = 2, 3
_FOLLOWS_DTYPE, _FOLLOWS_SHAPE = (0, 1), (0, 3)


@dataclass(frozen=True)
class Parameter:
    """An input or an output."""

    name: str
    kind: Literal["required", "optional", "list"]
    dtypes: tuple[str, ...]
    """One for each supported combination: entry `i` of every parameter belongs together."""
    formats: tuple[str, ...]
    """One format for each combination, like `dtypes`."""
    needs_value: bool = False
    """The host reads this input's elements, so a case gives its `value`."""
    shape_follows: str | None = None
    """The input whose shape this one has, by `Follow`."""


@dataclass(frozen=True)
class Attribute:
    name: str
    type: AttrType
    required: bool
    default: AttrValue | None


@dataclass(frozen=True)
class OpDef:
    """The definition on the chosen chip."""

    type: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attrs: tuple[Attribute, ...]
    socs: tuple[str, ...]
    """The names given to `AddConfig`, such as `ascend910b`."""

    @property
    def combinations(self) -> int:
        """The number of combinations, which is the length of each parameter's `dtypes` and
        `formats`.
        """
        return max((len(each.dtypes) for each in self.inputs + self.outputs), default=0)

    def matching(self, dtypes: Sequence[str | None]) -> list[int]:
        """Return the combinations that have these input types. None means an absent input."""
        given = [(p.dtypes, dtype) for p, dtype in zip(self.inputs, dtypes, strict=False) if dtype]
        return [i for i in range(self.combinations) if all(has[i] == it for has, it in given)]


def read_definition(operator: dict[str, Any]) -> OpDef:
    """Read an OpDef from one entry of the driver's description."""
    written = operator["definition"]
    inputs, outputs = (_on_chip(written, side) for side in ("inputs", "outputs"))
    for index, each in enumerate(inputs):
        each["value"] |= operator["value_inputs"] >> index & 1
    _expand_type_lists(inputs + outputs)
    count = max([1, *(len(each["types"]) for each in inputs + outputs)])
    by_name = {each["name"]: each for each in inputs}
    for each in inputs + outputs:
        if (leader := by_name.get(each["follows"])) and each["follow_type"] in _FOLLOWS_DTYPE:
            each["types"] = leader["types"]
    attrs = (
        Attribute(each["name"], each["type"], each["option"] == _REQUIRED, _default(each))
        for each in written["attrs"]
    )
    return OpDef(
        operator["type"],
        tuple(_parameter(each, count) for each in inputs),
        tuple(_parameter(each, count) for each in outputs),
        tuple(attrs),
        tuple(written["socs"]),
    )


def _on_chip(written: dict[str, Any], side: str) -> list[dict[str, Any]]:
    on_chip = {each["name"]: each for each in written.get(f"chip_{side}", ())}
    return [on_chip.get(each["name"], each) for each in written[side]]


def _expand_type_lists(parameters: list[dict[str, Any]]) -> None:
    """Combine each type of a `DataTypeList` with every combination of the other parameters.

    If that would make too many combinations, the list is read like a `DataType`, so only some
    combinations are listed.
    """
    count = max([1, *(len(each["types"]) for each in parameters if not each["free"])])
    for free in [each for each in parameters if each["free"] and each["types"]]:
        types = free["types"]
        if count * len(types) > _MAX_COMBINATIONS:
            continue
        free["free"], free["types"] = False, []
        for other in parameters:
            if not other["free"]:
                other["types"] = other["types"] * len(types)
                other["formats"] = other["formats"] * len(types)
        free["types"] = [dtype for dtype in types for _ in range(count)]
        count *= len(types)


def _parameter(written: dict[str, Any], count: int) -> Parameter:
    types, formats = written["types"] or ["undefined"], written["formats"] or ["ND"]
    option = written["option"]
    return Parameter(
        written["name"],
        "required" if option == _REQUIRED else "list" if option == _DYNAMIC else "optional",
        tuple(types[i % len(types)] for i in range(count)),
        tuple(formats[i % len(formats)] for i in range(count)),
        bool(written["value"]),
        written["follows"] or None if written["follow_type"] in _FOLLOWS_SHAPE else None,
    )


def _default(attr: dict[str, Any]) -> Any:
    def convert(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(convert, value))
        return _shortest_float32(value) if "float" in attr["type"] else value

    return None if attr["default"] is None else convert(attr["default"])


def _shortest_float32(value: float) -> float:
    """Return the value as the source has it: 1e-06, and not 9.99999997e-07."""
    return float(str(np.float32(value)))
