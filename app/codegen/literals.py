"""Types and numbers as Ascend C spells them."""

from __future__ import annotations

import numpy as np

from cost_model.dtypes import c_name, is_float, size_of
from cost_model.errors import InputError

_AS_BITS = {"bool": "uint8", "float64": "uint64"}
"""Types that kernels only move, and that not every call takes."""


def c_type(dtype: str) -> str:
    return c_name(_AS_BITS.get(dtype, dtype))


def unsigned(dtype: str) -> str:
    return f"uint{8 * size_of(dtype)}"


def bits_of(value: float, dtype: str) -> int:
    """`value` rounded to `dtype`, as an unsigned number."""
    if dtype == "bfloat16":
        wide = bits_of(value, "float32")
        return (wide + 0x7FFF + (wide >> 16 & 1)) >> 16
    return int(_rounded(value, dtype).view(unsigned(dtype)))


def literal(value: float, dtype: str) -> str:
    """A scalar of exactly the tensor's type, from which the vendor's templates deduce theirs."""
    if not is_float(dtype):
        return f"static_cast<{c_type(dtype)}>({int(_rounded(value, dtype))})"
    _rounded(value, "float32" if dtype == "bfloat16" else dtype)
    digits = f"{np.float32(value)!s}f"
    return digits if dtype == "float32" else f"static_cast<{c_type(dtype)}>({digits})"


def _rounded(value: float, dtype: str) -> np.generic:
    kind = np.dtype(dtype)
    if dtype != "bool" and np.isfinite(value):
        limits = np.finfo(kind) if is_float(dtype) else np.iinfo(kind)
        if not float(limits.min) <= value <= float(limits.max):
            reach = f"{limits.min} to {limits.max}"
            raise InputError("workload", f"the number {value:g} does not fit {dtype}: {reach}")
    number: np.generic = kind.type(value)
    return number
