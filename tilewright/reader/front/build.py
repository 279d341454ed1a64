"""The macros that the vendor's compiler and operator build define."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress

from cost_model.chips import Chip
from cost_model.dtypes import c_name, parse_dtype

TILING_KEY = "tilingKey"

DATA_TYPES = {
    "FLOAT": (0, "float"),
    "FLOAT16": (1, "half"),
    "INT8": (2, "int8_t"),
    "INT32": (3, "int32_t"),
    "UINT8": (4, "uint8_t"),
    "INT16": (6, "int16_t"),
    "UINT16": (7, "uint16_t"),
    "UINT32": (8, "uint32_t"),
    "INT64": (9, "int64_t"),
    "UINT64": (10, "uint64_t"),
    "DOUBLE": (11, "double"),
    "BOOL": (12, "bool"),
    "COMPLEX64": (16, "complex64"),
    "BF16": (27, "bfloat16_t"),
    "INT4": (29, "int4b_t"),
    "UINT1": (30, "uint1b_t"),
    "COMPLEX32": (33, "complex32"),
    "HIFLOAT8": (34, "hifloat8_t"),
    "FLOAT8_E5M2": (35, "fp8_e5m2_t"),
    "FLOAT8_E4M3FN": (36, "fp8_e4m3fn_t"),
    "FLOAT8_E8M0": (37, "fp8_e8m0_t"),
    "FLOAT4_E2M1": (40, "fp4x2_e2m1_t"),
    "FLOAT4_E1M2": (41, "fp4x2_e1m2_t"),
}
"""For each name after `DT_`: the vendor's number, and the type in a kernel."""
_FORMATS = {
    **{"NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "HWCN": 16, "NDHWC": 27},
    **{"FRACTAL_NZ": 29, "NCDHW": 30, "DHWCN": 31, "NDC1HWC0": 32, "FRACTAL_Z_3D": 33, "NCL": 47},
}
_NUMBERS = {f"DT_{name}": number for name, (number, _) in DATA_TYPES.items()}
_NUMBERS |= {f"FORMAT_{name}": number for name, number in _FORMATS.items()}
CONSTANTS = _NUMBERS | {f"C_{name}": number for name, number in _NUMBERS.items()}
"""Known in `#if` and in code, unless the source declares the name itself."""

_DECIDED = re.compile(r"_.*|ASCENDC_(CPU_DEBUG|DUMP|DEBUG|OOM)|NDEBUG|true|false|and|or|not")


def compiler_macros(chip: Chip, *, cube: bool) -> dict[str, str]:
    """What the vendor's compiler defines when it builds for one kind of core."""
    macros = {"__NPU_ARCH__": chip.arch.id, "__cplusplus": "201703L"}
    macros |= {name: str(value) for name, value in chip.arch.compiler_macros.items()}
    if chip.has("split_cores"):
        kind = "CUBE" if cube else "VEC"
        macros |= {f"__DAV_{kind}__": "1", f"__DAV_C{macros['__CCE_AICORE__']}_{kind}__": "1"}
    return macros


def build_values(chip: Chip) -> dict[str, int]:
    """What the vendor's sample projects define for host code, which lacks the compiler's macro."""
    return {"NPU_ARCH": int(chip.arch.id)}


def is_left_to_the_build(name: str) -> bool:
    """Whether a user's build may define this macro.

    The compiler's own macros and debugging macros count as known.
    """
    return name.isidentifier() and not _DECIDED.fullmatch(name)


def implied(values: Mapping[str, object]) -> dict[str, tuple[str, str]]:
    """The build defines `DTYPE_X` and `ORIG_DTYPE_X` together.

    Gives the missing one of each pair, with its value and the name of the other.
    """
    found = {}
    for name, value in values.items():
        spelled = str(value)
        with suppress(ValueError):
            spelled = c_name(parse_dtype(spelled))
        for suffix, (_, c_type) in DATA_TYPES.items():
            if name.startswith("DTYPE_") and spelled == c_type:
                found[f"ORIG_{name}"] = (f"DT_{suffix}", name)
            elif name.startswith("ORIG_DTYPE_") and value == f"DT_{suffix}":
                found[name.removeprefix("ORIG_")] = (c_type, name)
    return {name: entry for name, entry in found.items() if name not in values}
