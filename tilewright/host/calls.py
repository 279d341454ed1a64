"""Check a case against the OpDef, and fill in what the OpDef gives."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from cost_model.errors import InputError
from tilewright.cases import Argument, AttrValue, Case, Number, Tensor, tensors_of
from tilewright.host.definition import Attribute, AttrType, OpDef, Parameter

_NUMBER = TypeAdapter[Number](Number, config=Case.model_config)
_NUMBER_AS_TEXT = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_EMPTY: dict[str, AttrValue] = {"bool": False, "int": 0, "float": 0.0, "string": ""}


@dataclass(frozen=True)
class HostCall:
    """Everything that the host code can read. It has an entry for each argument of the OpDef."""

    inputs: list[Argument]
    outputs: list[Argument]
    attrs: dict[str, tuple[AttrType, AttrValue]]
    infers_outputs: bool
    """The outputs are placeholders, for InferShape and InferDataType to fill in."""
    missing_attrs: tuple[str, ...] = ()
    """Attributes that are required, but not given.

    They are placeholders, which the host must not read.
    """

    @property
    def known_attrs(self) -> dict[str, AttrValue]:
        """Return the attributes for a reply.

        JSON cannot represent a default of infinity, so such an attribute is left out.
        """
        values = {name: value for name, (_, value) in self.attrs.items() if _is_finite(value)}
        return {name: value for name, value in values.items() if name not in self.missing_attrs}


def call_of(case: Case, definition: OpDef | None, has_infer_shape: bool) -> HostCall:
    """Build the call for a case.

    Without an OpDef, the attributes keep the order that they have in the case.
    """
    if definition is None:
        if case.outputs is None:
            raise InputError("outputs", "are needed, because the operator has no OpDef")
        attrs = _undeclared(case.attrs)
        return HostCall(list(case.inputs), list(case.outputs), attrs, infers_outputs=False)
    inputs = _arguments("inputs", case.inputs, definition.inputs)
    matching = definition.matching(
        [each[0].dtype if each else None for each in map(tensors_of, inputs)]
    )
    if case.outputs is None:
        outputs = _placeholders(definition, inputs, matching, has_infer_shape)
    else:
        outputs = _arguments("outputs", case.outputs, definition.outputs)
    return HostCall(
        _with_formats(inputs, definition.inputs, matching),
        _with_formats(outputs, definition.outputs, matching),
        _attrs(case, definition),
        infers_outputs=case.outputs is None,
        missing_attrs=tuple(attr.name for attr in definition.attrs if _is_missing(attr, case)),
    )


def _arguments(
    field: str, given: Sequence[Argument], parameters: Sequence[Parameter]
) -> list[Argument]:
    names = ", ".join(parameter.name for parameter in parameters)
    if len(given) > len(parameters):
        raise InputError(field, f"has {len(given)} entries, but the OpDef has only: {names}")
    arguments = [*given, *[None] * (len(parameters) - len(given))]
    for index, (argument, parameter) in enumerate(zip(arguments, parameters, strict=True)):
        if argument is None and parameter.kind == "required":
            raise InputError(
                f"{field}.{index}", f"{parameter.name} is required; the order is {names}"
            )
        for name in (tensor.name for tensor in tensors_of(argument) if tensor.name):
            if name != parameter.name and name in names.split(", "):
                raise InputError(f"{field}.{index}", f"is named {name}, but the order is {names}")
        if isinstance(argument, tuple) and parameter.kind != "list":
            raise InputError(f"{field}.{index}", f"{parameter.name} is one tensor, not a list")
    return arguments


def _with_formats(
    arguments: list[Argument], parameters: Sequence[Parameter], matching: list[int]
) -> list[Argument]:
    """A tensor with no format is ND, unless the OpDef does not allow that."""
    for index, parameter in enumerate(parameters):
        if matching and all(parameter.formats[i] != "ND" for i in matching):
            default = parameter.formats[matching[0]]
            tensors = tuple(
                tensor.model_copy(update={"format": tensor.format or default})
                for tensor in tensors_of(arguments[index])
            )
            arguments[index] = tensors if parameter.kind == "list" else next(iter(tensors), None)
    return arguments


def _placeholders(
    definition: OpDef, inputs: list[Argument], matching: list[int], has_infer_shape: bool
) -> list[Argument]:
    by_name = {p.name: tensors_of(each) for p, each in zip(definition.inputs, inputs, strict=True)}
    first_list = next((by_name[p.name] for p in definition.inputs if p.kind == "list"), ())
    first_dtype = next((each[0].dtype for each in by_name.values() if each), "undefined")
    outputs: list[Argument] = []
    for parameter in definition.outputs:
        leaders = by_name.get(parameter.shape_follows or "")
        if not leaders and not has_infer_shape:
            raise InputError("outputs", "are needed, because the operator has no InferShape")
        count = max(len(first_list), 1) if parameter.kind == "list" else 1
        shapes = [leader.shape for leader in leaders] if leaders else [()] * count
        dtypes = [parameter.dtypes[i] for i in matching] or parameter.dtypes
        dtype = first_dtype if first_dtype in dtypes else dtypes[0]
        tensors = tuple(Tensor.model_construct(shape=shape, dtype=dtype) for shape in shapes)
        outputs.append(tensors if parameter.kind == "list" else tensors[0])
    return outputs


def _attrs(case: Case, definition: OpDef) -> dict[str, tuple[AttrType, AttrValue]]:
    """Return the attributes in order.

    Some hosts read an attribute that their OpDef omits, so those come after the declared ones.
    """
    declared = {attr.name: (attr.type, _value(attr, case)) for attr in definition.attrs}
    others = {name: value for name, value in case.attrs.items() if name not in declared}
    return declared | _undeclared(others)


def _undeclared(attrs: dict[str, AttrValue]) -> dict[str, tuple[AttrType, AttrValue]]:
    """Only the value gives the type, and a host would read the characters of "0.5" as a float."""
    for name, value in attrs.items():
        if isinstance(value, str) and _NUMBER_AS_TEXT.fullmatch(value):
            problem = f"is the text {value[:40]!r}, and no OpDef gives its type"
            raise InputError(f"attrs.{name}", f"{problem}; write a number without quotes")
    return {name: (_type_of(value), value) for name, value in attrs.items()}


def check_attrs(case: Case, definition: OpDef, read: int, decided: bool) -> None:
    """After a run, check that each attribute that the host read was given, and that each undeclared
    attribute was read.

    `read` has one bit for each attribute of the call.
    """
    names = [attr.name for attr in definition.attrs]
    others = [name for name in case.attrs if name not in names]
    for index, name in enumerate(others, start=len(names)):
        # A host that stopped early may not have reached it. But if the OpDef declares attributes,
        # this is probably a typo.
        if not read >> index & 1 and (decided or names):
            known = ", ".join(names) or "no attributes"
            raise InputError(f"attrs.{name}", f"is unknown; {definition.type} has {known}")
    for index, attr in enumerate(definition.attrs):
        if _is_missing(attr, case) and read >> index & 1:
            raise InputError(f"attrs.{attr.name}", "is required, and the OpDef has no default")


def _is_missing(attr: Attribute, case: Case) -> bool:
    return attr.required and attr.default is None and attr.name not in case.attrs


def _value(attr: Attribute, case: Case) -> AttrValue:
    if attr.name in case.attrs:
        try:
            value: AttrValue = _as_type(case.attrs[attr.name], attr.type)
        except ValueError:
            expected = attr.type.replace("list_", "list of ")
            raise InputError(
                f"attrs.{attr.name}",
                f"is {case.attrs[attr.name]!r}; the OpDef's type is {expected}",
            ) from None
        return value
    return _EMPTY.get(attr.type, ()) if attr.default is None else attr.default


def _as_type(value: Any, kind: str) -> Any:
    if kind.startswith("list_"):
        items = value if isinstance(value, tuple) else (value,)
        return tuple(_as_type(item, kind.removeprefix("list_")) for item in items)
    if isinstance(value, str) and kind != "string":
        # YAML writers put quotes around 1e-6, and spreadsheets around every number.
        value = _NUMBER.validate_python(value)
    if isinstance(value, tuple) or isinstance(value, str) != (kind == "string"):
        raise ValueError
    converted = {"bool": bool, "int": int, "float": float, "string": str}[kind](value)
    if kind != "float" and (converted != value or (kind == "int" and converted >= 2**63)):
        raise ValueError
    return converted


def _type_of(value: Any) -> Any:
    if isinstance(value, tuple):
        kinds = {_type_of(item) for item in value}
        return "list_" + ("float" if "float" in kinds else min(kinds, default="int"))
    return {bool: "bool", int: "int", float: "float", str: "string"}[type(value)]


def _is_finite(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_finite, value))
    return not isinstance(value, float) or math.isfinite(value)


def inferred_outputs(call: HostCall, inferred: list[Any]) -> tuple[Argument, ...] | None:
    """Build the outputs from the driver's pairs of type and shape.

    Return None if one of them is unknown.
    """
    pairs = iter(inferred)
    outputs: list[Argument] = []
    for argument in call.outputs:
        try:
            tensors = tuple(
                Tensor(shape=shape, dtype=dtype, format=placeholder.format)
                for placeholder, (dtype, shape) in zip(tensors_of(argument), pairs, strict=False)
            )
        except ValidationError:
            return None
        outputs.append(tensors if isinstance(argument, tuple) else tensors[0])
    return tuple(outputs)
