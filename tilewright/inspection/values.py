"""Convert a case into the values that the reader looks up by name."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping

from cost_model.dtypes import DTYPES, c_name
from cost_model.errors import InputError
from tilewright.cases import HostDecision, TilingValue
from tilewright.inspection.arguments import Parameter
from tilewright.linter import Values
from tilewright.reader import TILING, Scalar

_C_TYPES = {dtype: c_name(dtype) for dtype in DTYPES} | {
    "int4": "int4b_t",
    "hifloat8": "hifloat8_t",
    "float8_e5m2": "fp8_e5m2_t",
    "float8_e4m3fn": "fp8_e4m3fn_t",
    "float8_e8m0": "fp8_e8m0_t",
    "float4_e2m1": "fp4x2_e2m1_t",
    "float4_e1m2": "fp4x2_e1m2_t",
}
_GE_NAMES = {"float32": "float", "float64": "double", "bfloat16": "bf16"}


def single_values(given: Values) -> dict[str, Scalar]:
    """Return the user's values. A case is one call, so lists and ranges are refused."""
    for name, choices in given.choices.items():
        if len(choices) > 1:
            raise InputError(
                f"values.{name}", "is a list or a range; a case is one call, so give one value"
            )
    return given.completed({name: choices[0] for name, choices in given.choices.items()})


def ge_type(dtype: str) -> str:
    return f"DT_{_GE_NAMES.get(dtype, dtype).upper()}"


def type_macros(parameters: Iterable[Parameter], used: Container[str]) -> dict[str, Scalar]:
    """Return the macros that the vendor's build defines for each tensor, if the source
    uses them.
    """
    macros: dict[str, Scalar] = {}
    for parameter in parameters:
        for tensor in parameter.tensors[:1]:
            names = [parameter.defined_name] if parameter.defined_name else []
            for name in map(str.upper, names or filter(None, (tensor.name, parameter.name))):
                if c_type := _C_TYPES.get(tensor.dtype):
                    macros.setdefault(f"DTYPE_{name}", c_type)
                macros.setdefault(f"ORIG_DTYPE_{name}", ge_type(tensor.dtype))
                macros.setdefault(f"FORMAT_{name}", f"FORMAT_{(tensor.format or 'ND').upper()}")
    return {name: value for name, value in macros.items() if name in used}


def host_values(host: HostDecision, *, only_exact: bool = False) -> dict[str, Scalar]:
    """Return the values that the host decided.

    With `only_exact`, approximate values are left unknown.
    """
    values: dict[str, Scalar] = {"tilingKey": host.tiling_key, "blockDim": host.block_dim}
    values |= _fields(TILING, host.tiling_data)
    for path in host.approximate if only_exact else ():
        first, *rest = path.split(".")
        name = {"block_dim": "blockDim", "tiling_data": TILING}.get(first, first)
        name += "".join(f"[{part}]" if part.isdigit() else f".{part}" for part in rest)
        below = (f"{name}.", f"{name}[")
        values = {n: v for n, v in values.items() if n != name and not n.startswith(below)}
    return values


def overridden(values: Mapping[str, Scalar], given: Mapping[str, Scalar]) -> dict[str, Scalar]:
    """A value from the user replaces each field whose path ends with its name."""
    endings = tuple(f".{name.replace('->', '.')}" for name in given)
    return {n: v for n, v in values.items() if not n.endswith(endings)} | dict(given)


def _fields(path: str, value: TilingValue) -> Iterator[tuple[str, Scalar]]:
    if isinstance(value, dict):
        for name, field in value.items():
            yield from _fields(f"{path}.{name}", field)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _fields(f"{path}[{index}]", item)
    else:
        yield path, value
