"""One copy call, with its parameters read against the API's descriptors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cost_model.chips import Chip, CopyTrait
from cost_model.copies.remote import as_own, link_of
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from cost_model.isa import LOOP_MODE_PARAMS, SLICE_INFO, Api, Field, find_api
from cost_model.limits import MAX_RANK
from cost_model.spelling import did_you_mean

_UNSET_PAD = 0xFFFF
_LOOP_MODE_KEYS = frozenset(field.name.lower() for field in LOOP_MODE_PARAMS.fields)


class UnknownValueError(LookupError):
    """A formula needs a value that the caller does not know."""


@dataclass(frozen=True)
class Call:
    """One copy call, as `read_call` returns it. `call["blockLen"]` is the value of a field."""

    chip: Chip
    api: Api
    dtype: str | None
    src: str
    dst: str
    fields: dict[str, Field]
    """By name, as they are on this chip and path."""
    values: dict[str, Any]
    link: str | None = None
    """Set if its GM is that of another card."""

    def __getitem__(self, name: str) -> Any:
        value = self.values.get(name)
        if not is_known(value):
            raise UnknownValueError(name)
        return value

    @property
    def element_bytes(self) -> int:
        if self.dtype is None:
            raise UnknownValueError("dtype")
        return size_of(self.dtype)

    @property
    def arch(self) -> str:
        return self.chip.arch.id

    def has_trait(self, trait: CopyTrait) -> bool:
        return trait in self.chip.arch.copies.traits

    @property
    def path(self) -> str:
        return f"{self.src}>{self.dst}"

    @property
    def in_loop_mode(self) -> bool:
        return "loop1Size" in self.fields


def is_known(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(is_known, value))
    return None not in value.values() if isinstance(value, dict) else value is not None


def read_call(
    chip: Chip,
    api: str,
    dtype: str | None,
    src: str,
    dst: str,
    params: Mapping[str, Any],
    link: str | None = None,
) -> Call:
    """Bind `params` to the API's fields, under any alias, and fill in the defaults.

    None means a type or a value that is unknown, and whatever depends on it is skipped. Raises
    InputError for a key or a kind of value that the API does not have. `validate` checks the
    ranges.
    """
    found, link = find_api(api), link_of(src, dst, link)
    src, dst = as_own(src), as_own(dst)
    structs = found.structs_on(src, dst)
    if found.takes_loop_mode and any(key.lower() in _LOOP_MODE_KEYS for key in params):
        structs += (LOOP_MODE_PARAMS,)
    fields = {f.name: f for struct in structs for f in struct.resolve(chip.arch.id, src, dst)}
    return Call(chip, found, dtype, src, dst, fields, _bind(fields, params, "params"), link)


def _bind(fields: dict[str, Field], params: Mapping[str, Any], where: str) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for key, value in params.items():
        name = key if key in fields else _name_of(key, fields, where)
        if name in given and given[name] != value:
            raise InputError(f"{where}.{key}", f"gives {name} a second, different value; keep one")
        given[name] = value
    values: dict[str, Any] = {}
    for name, field in fields.items():
        if name in given or field.default is not None:
            value = given.get(name, field.default)
            values[name] = _read(field, value, values, f"{where}.{name}")
        elif not field.optional:
            raise InputError(f"{where}.{name}", f"is missing ({field.meaning or field.c_type})")
    return values


def _name_of(key: str, fields: dict[str, Field], where: str) -> str:
    for field in fields.values():
        if key.strip().lower() in map(str.lower, (field.name, *field.aliases)):
            return field.name
    hint = did_you_mean(key, fields.keys())
    raise InputError(
        f"{where}.{key[:80]}", f"unknown key; {hint}this call takes {', '.join(fields)}"
    )


def _read(field: Field, value: Any, earlier: dict[str, Any], where: str) -> Any:
    if value is None:
        return None
    is_list = isinstance(value, list | tuple)
    if not field.is_array and not (is_list and field.name == "mask"):
        return _read_one(field, value, where)
    if not is_list and field.default is not None:
        # One number pads every axis; the first array of the struct says how many there are.
        axes = next(iter(earlier.values()))
        pad = 0 if value == _UNSET_PAD else _read_one(field, value, where)
        return None if axes is None else [pad] * len(axes)
    if not is_list or not 1 <= len(value) <= MAX_RANK:
        raise InputError(where, f"expected a list of 1 to {MAX_RANK}, not {str(value)[:80]}")
    return [_read_one(field, entry, f"{where}.{index}") for index, entry in enumerate(value)]


def _read_one(field: Field, value: Any, where: str) -> Any:
    if value is None:
        return None
    if field.c_range:
        if isinstance(value, int):
            return int(value)
        expected = "a whole number"
    elif field.choices:
        for choice in field.choices:
            if str(value).strip().lower().rpartition("::")[2] == choice.lower():
                return choice
        expected = f"one of {', '.join(field.choices)}"
    elif field.c_type == "bool":
        if value in (0, 1):
            return bool(value)
        expected = "true or false"
    elif field.c_type == SLICE_INFO.name:
        if isinstance(value, Mapping):
            return _bind({each.name: each for each in SLICE_INFO.fields}, value, where)
        expected = "an object with the fields of SliceInfo"
    elif isinstance(value, int | float):
        return value
    else:
        expected = "a number"
    raise InputError(where, f"expected {expected}, not {repr(value)[:80]}")
