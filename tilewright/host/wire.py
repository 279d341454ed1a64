"""A call as the line of words that the driver reads, in run_case.h."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cost_model.dtypes import DTYPES, bits_of, is_float, size_of, why_not_held
from cost_model.errors import InputError
from tilewright.cases import Argument, Tensor, tensors_of
from tilewright.host.calls import HostCall

_MAX_VALUE_ELEMENTS = 2**20
_FLOAT32_MAX = float(np.finfo("float32").max)


def encode(call: HostCall, formats: Mapping[str, int]) -> str:
    """Return the line without its first word, which selects the variant of the approximations.

    `formats` has upper-case names.
    """
    words = [str(int(call.infers_outputs))]
    words += _arguments("inputs", call.inputs, formats)
    words += _arguments("outputs", call.outputs, formats)
    words.append(str(len(call.attrs)))
    words += [f"{kind.count('list_')} {_attr(kind, value)}" for kind, value in call.attrs.values()]
    return " ".join(words)


def _arguments(field: str, arguments: Sequence[Argument], formats: Mapping[str, int]) -> list[str]:
    lists = [tensors_of(argument) for argument in arguments]
    words = [f"{len(lists)} {sum(map(len, lists))}"]
    for index, tensors in enumerate(lists):
        words.append(str(len(tensors)))
        for tensor in tensors:
            name = (tensor.format or "ND").upper().removeprefix("FORMAT_")
            number = formats.get("FRACTAL_NZ" if name == "NZ" else name)
            if number is None:
                raise InputError(
                    f"{field}.{index}.format",
                    f"{tensor.format!r} is unknown; use a name such as ND, NCHW or FRACTAL_NZ",
                )
            value = "-" if tensor.value is None else _elements(f"{field}.{index}.value", tensor)
            words += [tensor.dtype, *map(str, (number, len(tensor.shape), *tensor.shape)), value]
    return words


def _elements(field: str, tensor: Tensor) -> str:
    """Encode the elements of a tensor. A single number is used for every element."""
    count, dtype = math.prod(tensor.shape), tensor.dtype
    values: Any = tensor.value if isinstance(tensor.value, tuple) else (tensor.value,)
    if dtype not in DTYPES or count > _MAX_VALUE_ELEMENTS:
        raise InputError(field, f"cannot be given for {count} elements of {dtype}")
    if isinstance(tensor.value, tuple) and len(values) != count:
        raise InputError(field, f"has {len(values)} numbers, but the shape has {count} elements")
    for value in values:
        if why := why_not_held(value, dtype):
            raise InputError(field, why)
        if not is_float(dtype) and value != int(value):
            raise InputError(field, f"has {value}, but {dtype} holds only whole numbers")
    data = b"".join(bits_of(value, dtype).to_bytes(size_of(dtype), "little") for value in values)
    return "x" + (data if len(values) == count else data * count).hex()


def _attr(kind: str, value: Any) -> str:
    if kind.startswith("list_list_"):
        return " ".join(
            [str(len(value)), *(_attr(kind.removeprefix("list_"), row) for row in value)]
        )
    if kind.startswith("list_"):
        data = b"".join(_scalar(kind.removeprefix("list_"), item) for item in value)
        return f"{len(value)} x{data.hex()}"
    return f"x{_scalar(kind, value).hex()}"


def _scalar(kind: str, value: Any) -> bytes:
    if kind == "string":
        return str(value).encode(errors="replace")
    if kind == "float":
        fits = not abs(value) > _FLOAT32_MAX * (1 + 2**-25)
        return struct.pack("<f", value if fits else math.copysign(math.inf, value))
    return (int(value) % 2**64).to_bytes(1 if kind == "bool" else 8, "little")
