"""Element types: their sizes, their C names, and the ways users spell them."""

from __future__ import annotations

import math
import re
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from cost_model.numeric import round_up

BLOCK_BYTES = 32
"""The unit of local addresses, block copies and vector strides."""


class _Type(NamedTuple):
    size: int
    c_name: str
    spellings: tuple[str, ...] = ()


_TYPES = {
    "float16": _Type(2, "half", ("fp16", "f16")),
    "bfloat16": _Type(2, "bfloat16_t", ("bf16",)),
    "float32": _Type(4, "float", ("fp32", "f32", "single")),
    "float64": _Type(8, "double", ("fp64", "f64")),
    "int8": _Type(1, "int8_t", ("i8", "s8")),
    "int16": _Type(2, "int16_t", ("i16", "s16", "short")),
    "int32": _Type(4, "int32_t", ("i32", "s32", "int")),
    "int64": _Type(8, "int64_t", ("i64", "s64", "long")),
    "uint8": _Type(1, "uint8_t", ("u8",)),
    "uint16": _Type(2, "uint16_t", ("u16",)),
    "uint32": _Type(4, "uint32_t", ("u32",)),
    "uint64": _Type(8, "uint64_t", ("u64",)),
    "bool": _Type(1, "bool", ("bool_",)),
}
DTYPES = tuple(_TYPES)
_FLOAT8_TYPES = {
    "float8_e4m3": _Type(
        1, "fp8_e4m3fn_t", ("float8_e4m3fn", "fp8_e4m3fn", "fp8_e4m3", "e4m3", "fp8", "float8")
    ),
    "float8_e5m2": _Type(1, "fp8_e5m2_t", ("fp8_e5m2", "e5m2")),
    "hifloat8": _Type(1, "hifloat8_t", ("hif8",)),
}
FLOAT8 = tuple(_FLOAT8_TYPES)
"""Only the cube supports these types. The same is true for int4."""
CUBE_DTYPES = ("float16", "bfloat16", "float32", "int8", "int4", *FLOAT8)
_CUBE_SPELLINGS = dict.fromkeys(("int4", "int4b_t", "i4", "s4", "quint4x2"), "int4") | {
    spelling: name
    for name, entry in _FLOAT8_TYPES.items()
    for spelling in (name, entry.c_name, *entry.spellings)
}
_SIZES = {name: entry.size for name, entry in (_TYPES | _FLOAT8_TYPES).items()}
_GREATEST_FLOAT = {
    "float16": 65504.0,
    "bfloat16": 3.3895313892515355e38,
    "float32": 3.4028235e38,
    "float64": 1.7976931348623157e308,
}
_BY_SPELLING = {
    spelling: name
    for name, entry in _TYPES.items()
    for spelling in (name, entry.c_name, *entry.spellings)
}
_PREFIXES = re.compile(r"^(ge::|ascendc::|std::|torch\.|np\.|numpy\.|tl\.)?(dt_|acl_)?")
_NARROW = re.compile(r"(u?int4|float[48]|fp[48]|hifloat8|hif8)")


def parse_dtype(spelling: Any) -> str:
    """The numpy name of a type, from any spelling such as `half`, `DT_BF16` or `torch.int8`."""
    key = _PREFIXES.sub("", str(spelling).strip().lower())
    if key in _BY_SPELLING:
        return _BY_SPELLING[key]
    if ";" in key:
        raise ValueError(f"{spelling!r} contains several types separated by ';'; give one of them")
    if _NARROW.match(key):
        raise ValueError(
            f"{spelling!r} is not supported: 4-bit and 8-bit float types are not modelled, "
            "except int4 and FP8 as the operands of a matmul. "
            "To move such data, describe its bytes as uint8"
        )
    raise ValueError(f"unknown type {spelling!r}; use one of {', '.join(DTYPES)}")


def parse_cube_dtype(spelling: Any) -> str:
    """As `parse_dtype`, with the narrow types of a matmul's operands."""
    key = _PREFIXES.sub("", str(spelling).strip().lower())
    return _CUBE_SPELLINGS.get(key) or parse_dtype(spelling)


def size_of(dtype: str) -> int:
    """Bytes per element."""
    return _SIZES[dtype]


def c_name(dtype: str) -> str:
    """The type as Ascend C spells it."""
    return (_TYPES.get(dtype) or _FLOAT8_TYPES[dtype]).c_name


def is_float(dtype: str) -> bool:
    return "float" in dtype


def block_elements(dtype: str) -> int:
    """Elements in a 32 B block. For NZ this is C0."""
    return BLOCK_BYTES // size_of(dtype)


def in_whole_blocks(size_bytes: int) -> int:
    """Rounded up to a multiple of 32 B."""
    return round_up(size_bytes, BLOCK_BYTES)


def unsigned(dtype: str) -> str:
    """The unsigned type of the same size."""
    return f"uint{8 * size_of(dtype)}"


def bits_of(value: float, dtype: str) -> int:
    """`value` rounded to `dtype`, as an unsigned number. bfloat16 rounds to the nearest even."""
    if dtype == "bfloat16":
        wide = bits_of(value, "float32")
        return (wide + 0x7FFF + (wide >> 16 & 1)) >> 16
    return int(np.dtype(dtype).type(value).view(unsigned(dtype)))


def element_of(bits: int, dtype: str) -> int | float:
    """The element that the low bytes of `bits` hold."""
    if dtype == "bfloat16":
        return element_of(bits << 16, "float32")
    held = np.dtype(unsigned(dtype)).type(bits % 256 ** size_of(dtype))
    return float(held.view(dtype)) if is_float(dtype) else int(held.view(dtype))


def bytes_of(value: float, dtype: str) -> bytes:
    """One element as it lies in memory."""
    return bits_of(value, dtype).to_bytes(size_of(dtype), "little")


def range_of(dtype: str) -> tuple[float, float]:
    """The least and the greatest finite value."""
    if is_float(dtype):
        return -_GREATEST_FLOAT[dtype], _GREATEST_FLOAT[dtype]
    return (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def why_not_held(value: float, dtype: str) -> str | None:
    """Why a finite number is outside the range of a type, if it is."""
    kind = "float32" if dtype == "bfloat16" else dtype
    low, high = range_of(kind)
    if dtype == "bool" or not math.isfinite(value) or float(low) <= value <= float(high):
        return None
    return f"the number {value:g} does not fit {kind}: {low} to {high}"


DType = Annotated[
    str,
    Field(description=f"One of {', '.join(DTYPES)}, in any common spelling.", examples=["float16"]),
    BeforeValidator(parse_dtype),
]
CubeDType = Annotated[
    str,
    Field(
        description=f"One of {', '.join(CUBE_DTYPES)}, in any common spelling.",
        examples=["float16", FLOAT8[0]],
    ),
    BeforeValidator(parse_cube_dtype),
]
