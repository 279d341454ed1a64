"""The bytes of one element."""

from __future__ import annotations

import struct

from cost_model.dtypes import is_float, size_of

_FLOAT_FORMATS = {"float16": "<e", "float32": "<f", "float64": "<d"}


def element_bytes_of(value: float, dtype: str) -> bytes:
    """`value` as it lies in memory; floats are rounded to the nearest, ties to even."""
    if dtype == "bfloat16":
        bits = int.from_bytes(struct.pack("<f", value), "little")
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).to_bytes(2, "little")
    if is_float(dtype):
        return struct.pack(_FLOAT_FORMATS[dtype], value)
    return int(value).to_bytes(size_of(dtype), "little", signed=value < 0)


def element_of_bits(bits: int, dtype: str) -> int | float:
    """The element that the low bytes of `bits` hold."""
    held = bits.to_bytes(8, "little")[: size_of(dtype)]
    if dtype == "bfloat16":
        held, dtype = bytes(2) + held, "float32"
    if is_float(dtype):
        return float(struct.unpack(_FLOAT_FORMATS[dtype], held)[0])
    return int.from_bytes(held, "little", signed=dtype.startswith("int"))


def word_of(value: float, dtype: str) -> int:
    """A 32-bit word that repeats `value`, for filling a buffer of any type."""
    return int.from_bytes((element_bytes_of(value, dtype) * 4)[:4], "little", signed=True)
