"""Put bad input into words, the same for the API, the command and the service."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, get_args

from pydantic import Field, ValidationError
from pydantic_core import PydanticCustomError
from pydantic_core.core_schema import ErrorType

import cost_model
from cost_model import workloads
from cost_model.errors import InputError, TilingError
from cost_model.limits import MAX_FAULTS
from cost_model.schema import Model, omitted
from cost_model.spelling import did_you_mean

Location = tuple[str | int, ...]
Detail = Mapping[str, Any]
"""One entry of a pydantic error list."""

_MESSAGE_CHARACTERS = 1000
_FAULTS_PER_ERROR = 5
_TILING_KINDS = ("Tiling", "TCubeTiling")
_OPEN_MAPPINGS = (None, "operands", "params", "values")
"""Inside these mappings, a key such as `int` was written by the user, and not by pydantic."""
_UNION_MEMBER = re.compile(r"bool|int|float|str|constrained-\w+|[\w-]+\[.*\]")
_EXPECTED = {
    "bool": "true or false",
    "dict": "an object",
    "finite": "a finite number",
    "float": "a number",
    "int": "a whole number",
    "is": "a list",
    "list": "a list",
    "model": "an object",
    "sequence": "a list",
    "string": "text",
    "tuple": "a list",
}
"""The expected kind of value, by the first word of pydantic's name for the error."""


class Fault(Model):
    """One reason for a refusal, in the shape that FastAPI gives it."""

    type: str = Field(description="The kind of error, such as `missing` or `busy`.")
    loc: Location = Field(description="The path to the field that is wrong.")
    msg: str = Field(description="The value, the limit and the nearest valid value.")
    rule: str | None = omitted("For a tiling that cannot run: the lint rule that it breaks.")

    @property
    def field(self) -> str:
        return ".".join(map(str, self.loc[1:] if self.loc[:1] == ("body",) else self.loc))

    def __str__(self) -> str:
        return f"{self.field}: {self.msg}" if self.field else self.msg

    def within(self, *outer: str | int) -> Fault:
        return self.model_copy(update={"loc": (*outer, *self.loc)})


class _InvalidInputError(InputError, ValidationError):
    """What pydantic refused, in our words. Code that catches a `ValidationError` catches it too."""

    faults: list[Fault]

    def __init__(self, *_: object) -> None:
        """pydantic calls this with its own arguments. `_invalid_input` sets ours."""

    def __repr__(self) -> str:
        return f"InputError({self.field!r}, {self.message!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _invalid_input, (self.title, self.errors(), self.faults)


def _invalid_input(title: str, details: list[Any], faults: list[Fault]) -> InputError:
    error = _InvalidInputError.from_exception_data(title, list(map(_restated, details)))
    error.field, error.message = error.args = summary_of(faults)
    error.faults = faults
    return error


def _restated(detail: Detail) -> Any:
    """Rebuild an error. pydantic accepts the name of an error type only if it is one of its
    built-in types.
    """
    if detail["type"] in get_args(ErrorType):
        return detail
    return {**detail, "type": PydanticCustomError(detail["type"], detail["msg"])}


@contextmanager
def short_errors(*field: str, keys: Collection[str] = ()) -> Iterator[None]:
    """Raise an `InputError` for what pydantic refuses. `field` names the value that is read."""
    try:
        yield
    except InputError:
        raise
    except ValidationError as error:
        details = error.errors()
        faults = faults_in([each | {"loc": (*field, *each["loc"])} for each in details], keys)
        raise _invalid_input(error.title, details, faults) from None


def summary_of(faults: Sequence[Fault]) -> tuple[str, str]:
    """Return the field and the message of one error that describes the first few faults."""
    first, *others = faults[:_FAULTS_PER_ERROR]
    lines = [first.msg, *map(str, others)]
    if len(faults) > _FAULTS_PER_ERROR:
        lines.append("and more errors")
    return first.field or "request", "\n".join(lines)


def faults_of(error: InputError | ValidationError, keys: Collection[str] = ()) -> list[Fault]:
    """Return the faults of an error.

    `keys` are the valid keys of the outermost object, which are suggested for a misspelt key.
    """
    if isinstance(error, _InvalidInputError):
        return error.faults
    if isinstance(error, ValidationError):
        return faults_in(error.errors(include_url=False), keys)
    rule = error.rule if isinstance(error, TilingError) else None
    location = _split(error.field)
    return [Fault(type="value_error", loc=location, msg=_shortened(error.message), rule=rule)]


def faults_in(details: Sequence[Detail], keys: Collection[str] = ()) -> list[Fault]:
    """One fault per field. pydantic lists one for each member of a union, and for each parent."""
    by_field: dict[Location, list[Detail]] = {}
    for detail in details[: 10 * MAX_FAULTS]:
        by_field.setdefault(_location(detail), []).append(detail)
    parents = {field[:depth] for field in by_field for depth in range(len(field))}
    groups = [group for field, group in by_field.items() if field not in parents]
    # A later version explains the unknown keys, and an unknown key explains a missing one.
    groups.sort(key=lambda g: (g[0]["loc"][-1:] != ("version",), g[0]["type"] != "extra_forbidden"))
    return [_fault_of_union(group, keys) for group in groups[:MAX_FAULTS]]


def shown(value: object) -> str:
    """A user's value, short and printable."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return reprlib.repr(value)


def _fault_of_union(group: Sequence[Detail], keys: Collection[str]) -> Fault:
    """Return the fault of a union member that accepts the value's type.

    If there is none, list the expected types.
    """
    particular = [detail for detail in group if not _expected(detail)]
    if particular:
        return _fault(particular[0], keys)
    expected = " or ".join(dict.fromkeys(map(_expected, group)))
    message = f"expected {expected}, not {shown(group[0]['input'])}"
    return Fault(type=group[0]["type"], loc=_location(group[0]), msg=message)


def _fault(detail: Detail, keys: Collection[str]) -> Fault:
    message = _shortened(_message(detail, keys))
    return Fault(type=detail["type"], loc=_location(detail), msg=message)


def _location(detail: Detail) -> Location:
    """The keys as the user wrote them, without the names that pydantic gives a union's members."""
    given = tuple(detail["loc"])
    last_is_key = detail["type"] in ("extra_forbidden", "missing")
    location = tuple(
        _shortened(part, 80) if isinstance(part, str) else part
        for index, part in enumerate(given)
        if (last_is_key and index == len(given) - 1) or not _is_member(given, index)
    )
    cause = detail.get("ctx", {}).get("error")
    if not isinstance(cause, InputError):
        return location
    inner = _split(cause.field)
    return (*location, *inner[location[-1:] == inner[:1] :])


def _is_member(location: Location, index: int) -> bool:
    part, parent = location[index], location[index - 1] if index else None
    return (
        (parent == "workload" and part in workloads.OPERATORS)
        or (parent == "tiling" and part in _TILING_KINDS)
        or (parent not in _OPEN_MAPPINGS and bool(_UNION_MEMBER.fullmatch(str(part))))
    )


def _split(field: str) -> Location:
    parts = (_shortened(part, 80) for part in field.split(".") if part)
    return tuple(int(part) if part.isdecimal() else part for part in parts)


def _expected(detail: Detail) -> str:
    """What was wanted, if the fault is a value of the wrong type."""
    kind = detail["type"]
    is_wrong_type = kind.endswith(("_type", "_parsing", "_number", "_str", "_instance_of"))
    return _EXPECTED.get(kind.partition("_")[0], "") if is_wrong_type else ""


def _message(detail: Detail, keys: Collection[str]) -> str:
    value, context = detail.get("input"), detail.get("ctx", {})
    match detail["type"]:
        case "missing":
            return "is missing"
        case "extra_forbidden":
            return "unknown key" + _choices(detail["loc"][-1], _keys_beside(detail["loc"], keys))
        case "value_error":
            cause = context.get("error", detail["msg"])
            return cause.message if isinstance(cause, InputError) else str(cause)
        case "greater_than_equal":
            return f"{shown(value)} is too small; the minimum is {context['ge']}"
        case "less_than_equal":
            return f"{shown(value)} is too large; the maximum is {context['le']}"
        case "too_short":
            return f"has {len(value or ())} items; the minimum is {context['min_length']}"
        case "too_long":
            return f"has {len(value or ())} items; the limit is {context['max_length']}"
        case "string_too_long":
            return f"has {len(value or '')} characters; the limit is {context['max_length']}"
        case "int_from_float":
            return f"{shown(value)} is not a whole number; the nearest is {round(value or 0)}"
        case "literal_error":
            choices = re.split(r", | or ", context["expected"].replace("'", ""))
            return f"{shown(value)} is not known" + _choices(value, choices)
    wanted = f"expected {_expected(detail)}" if _expected(detail) else detail["msg"]
    return f"{wanted}, not {shown(value)}"


def _keys_beside(location: Location, outermost: Collection[str]) -> Collection[str]:
    match location:
        case (*_, "workload", str(op), _) if op in workloads.OPERATORS:
            return list(workloads.OPERATORS[op].keys_of(op))
        case (*_, "tiling" | "fixed" | "Tiling", _):
            return cost_model.Tiling.model_fields
        case ("body", _) | (_,):
            return outermost
    return ()


def _choices(word: object, choices: Collection[str]) -> str:
    hint = did_you_mean(str(word).strip().lower(), list(choices))
    return f"; {hint}choose from {', '.join(choices)}" if choices else ""


def _shortened(text: str, most: int = _MESSAGE_CHARACTERS) -> str:
    """Shorten a long value that the message quotes, and make the message valid UTF-8."""
    if len(text) > most:
        text = f"{text[: most // 2]} ... {text[-most // 2 :]}"
    return text.encode(errors="backslashreplace").decode()
