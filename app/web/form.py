"""The fields of the page.

They come from the request types, so a new operator appears automatically.
"""

from __future__ import annotations

from functools import cache
from typing import Any

from cost_model import Tiling
from cost_model.dtypes import CUBE_DTYPES, DTYPES, FLOAT8
from cost_model.schema import Model
from cost_model.workloads import OPERATORS


class FormField(Model):
    name: str
    hint: str
    required: bool
    default: str
    choices: tuple[str, ...]
    """It is empty for a field in which the user types text."""


class Form(Model):
    operators: dict[str, tuple[FormField, ...]]
    tiling: tuple[FormField, ...]


@cache
def describe_form() -> Form:
    operators = {
        op: tuple(field for field in _fields(kind) if field.name in kind.keys_of(op))
        for op, kind in sorted(OPERATORS.items())
    }
    return Form(operators=operators, tiling=_fields(Tiling))


def _fields(model: type[Model]) -> tuple[FormField, ...]:
    schema = model.model_json_schema()
    return tuple(
        _field(name, entry, name in schema.get("required", ()))
        for name, entry in schema["properties"].items()
        if name != "op"
    )


def _field(name: str, entry: dict[str, Any], required: bool) -> FormField:
    default = entry.get("default")
    choices = _choices(entry.get("anyOf", [entry])[0])
    return FormField(
        name=name,
        hint="" if choices in (DTYPES, CUBE_DTYPES) and required else entry.get("description", ""),
        required=required,
        default="" if default in (None, {}) else str(default).lower(),
        choices=choices,
    )


def _choices(kind: dict[str, Any]) -> tuple[str, ...]:
    if kind.get("type") == "boolean":
        return "false", "true"
    # An element type is a string with no enum, because any spelling is accepted.
    if FLOAT8[0] in kind.get("examples", ()):
        return CUBE_DTYPES
    if any(example in DTYPES for example in kind.get("examples", ())):
        return DTYPES
    return tuple(kind.get("enum", ()))
