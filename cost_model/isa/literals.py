"""Types and numbers as Ascend C spells them."""

from __future__ import annotations

import numpy as np

from cost_model.dtypes import bits_of, c_name, is_float

_AS_BITS = {"bool": "uint8", "float64": "uint64"}
"""Types that kernels only copy, and that some calls do not support."""


def moved_dtype(dtype: str) -> str:
    return _AS_BITS.get(dtype, dtype)


def c_type(dtype: str | None) -> str:
    """`T` for a type that is not known."""
    return c_name(moved_dtype(dtype)) if dtype else "T"


def literal(value: float, dtype: str) -> str:
    """A scalar of exactly the tensor's type, from which the vendor's templates deduce theirs."""
    if dtype in _AS_BITS:
        return literal(bits_of(value, dtype), _AS_BITS[dtype])
    if not is_float(dtype):
        suffix = "ULL" if value >= 2**63 else ""
        return f"static_cast<{c_type(dtype)}>({int(value)}{suffix})"
    digits = f"{np.float32(value)!s}f"
    if dtype == "bfloat16":
        return f"AscendC::ToBfloat16({digits})"
    return digits if dtype == "float32" else f"static_cast<{c_type(dtype)}>({digits})"
