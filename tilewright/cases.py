"""A case: one call of an operator, with what its host code decided. It is plain data."""

from __future__ import annotations

import math
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    StrictBool,
    Tag,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from typing_extensions import TypeAliasType

from cost_model.dtypes import DTYPES, is_float, parse_dtype, size_of
from cost_model.limits import MAX_ELEMENTS
from cost_model.schema import AnyCase, Model, Offset, Version1, Whole, omitted, parse_integers
from tilewright.conventions import BLOCK_DIMS

MAX_TENSOR_RANK = 25
"""The largest number of axes that the vendor's `gert::Shape` supports."""

TENSOR_BITS = {dtype: 8 * size_of(dtype) for dtype in DTYPES} | {
    "int4": 4,
    "uint1": 1,
    "complex32": 32,
    "complex64": 64,
    "complex128": 128,
    "qint8": 8,
    "qint16": 16,
    "qint32": 32,
    "quint8": 8,
    "quint16": 16,
    "hifloat8": 8,
    "float8_e5m2": 8,
    "float8_e4m3fn": 8,
    "float8_e8m0": 8,
    "float4_e2m1": 4,
    "float4_e1m2": 4,
}
"""Bits per element. An operator may take more types than the cost model knows."""


def parse_tensor_dtype(spelling: Any) -> str:
    key = str(spelling).strip().lower().removeprefix("ge::").removeprefix("dt_")
    return key if key in TENSOR_BITS else parse_dtype(spelling)


def _check_elements(shape: tuple[int, ...]) -> tuple[int, ...]:
    if math.prod(shape) > MAX_ELEMENTS:
        raise ValueError(f"{list(shape)} has more elements than the limit of {MAX_ELEMENTS}")
    return shape


Unsigned = Annotated[int, Field(ge=0, lt=2**64), Whole]
Number = StrictBool | Annotated[int, Field(ge=-(2**63), lt=2**64)] | float
"""With a plain `bool`, the text "1" would be read as true."""
AttrValue = Number | str | tuple[Number | str, ...] | tuple[tuple[Number, ...], ...]
_ONE_LEVEL = WithJsonSchema(
    {"anyOf": [{"type": kind} for kind in ("number", "boolean", "array", "object")]}
)
"""Many client generators fail on a recursive schema."""
TilingValue = TypeAliasType(
    "TilingValue", "Annotated[Number | list[TilingValue] | dict[str, TilingValue], _ONE_LEVEL]"
)
"""A field of TilingData: a number, an array or a nested struct."""


class Tensor(Model):
    """One tensor of a call. A scalar has the shape `[]`, and an axis may be 0."""

    shape: Annotated[
        tuple[Offset, ...],
        Field(max_length=MAX_TENSOR_RANK),
        BeforeValidator(parse_integers, json_schema_input_type=list[int] | str),
        AfterValidator(_check_elements),
    ]
    dtype: Annotated[str, BeforeValidator(parse_tensor_dtype)]
    name: str | None = omitted()
    format: str | None = omitted("The data format, such as `ND`, `NCHW` or `FRACTAL_NZ`.")
    value: Number | tuple[Number, ...] | None = omitted(
        "The elements of the tensor, if the host reads them."
    )

    @field_validator("value")
    @classmethod
    def _as_elements(cls, value: Any, info: ValidationInfo) -> Any:
        """Some programs save 3 as 3.0, and others 3.0 as 3. The tensor's type decides."""
        if isinstance(value, tuple):
            return tuple(cls._as_elements(each, info) for each in value)
        dtype = info.data.get("dtype")
        if type(value) in (int, float) and dtype in DTYPES and value == int(value):
            return float(value) if is_float(dtype) else int(value)
        return value

    @property
    def size_bytes(self) -> int:
        return -(-math.prod(self.shape) * TENSOR_BITS[self.dtype] // 8)


def _argument_kind(value: Any) -> str:
    """Return the tag of an argument.

    Tags have brackets, so that they are left out of the field name in an error.
    """
    return "kind[list]" if isinstance(value, list | tuple) else "kind[tensor]"


Argument = (
    Annotated[
        Annotated[Tensor, Tag("kind[tensor]")] | Annotated[tuple[Tensor, ...], Tag("kind[list]")],
        Discriminator(_argument_kind),
    ]
    | None
)
"""A kernel argument: a tensor, a tensor list, or None for an optional tensor that is absent."""


class NarrowedField(Model):
    """A field of TilingData whose setter was given a value that is too large for its type."""

    field: str
    value: Unsigned = Field(description="The value that was passed to the setter.")
    type: Literal["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t"]


class HostDecision(Model):
    """The results of the tiling function."""

    tiling_key: Unsigned
    block_dim: Unsigned
    workspace_bytes: Unsigned = Field(
        description="The size of the workspace, including the part for the vendor's library."
    )
    tiling_data: dict[str, TilingValue] = Field(
        description="The fields of TilingData. A field that is missing is unknown."
    )
    schedule_mode: Unsigned | None = omitted(
        "The argument of SetScheduleMode, or 0 if it was not called. It is unknown if it is "
        "left out."
    )
    approximate: tuple[str, ...] = omitted(
        "The values that depend on our approximation of the vendor's tiling API: `tiling_key`, "
        "`block_dim`, `workspace_bytes`, or a dotted path such as `tiling_data.cube.baseM`. A "
        "path includes all the fields below it.",
        default=(),
    )
    narrowed: tuple[NarrowedField, ...] = omitted(
        "The fields in `tiling_data` that lost the high bits of their value.", default=()
    )

    @model_validator(mode="before")
    @classmethod
    def _has_integers(cls, given: Any) -> Any:
        """Where the kernel does not declare TilingData, only a point marks a field as a float."""
        if isinstance(given, dict) and isinstance(given.get("block_dim"), float):
            fields = given.get("tiling_data")
            if any(type(each) is float and each.is_integer() for each in _numbers(fields)):
                raise ValueError(
                    f"has whole numbers with a point, such as block_dim {given['block_dim']}, so "
                    "the integers in tiling_data look like floats; save them without a point"
                )
        return given

    @property
    def can_launch(self) -> bool:
        return self.block_dim in BLOCK_DIMS


def _numbers(value: Any) -> list[Any]:
    if not isinstance(value, dict | list):
        return [value]
    items = value.values() if isinstance(value, dict) else value
    return [number for item in items for number in _numbers(item)]


class HostRefusal(Model):
    """The host code returned an error status. This is not a fault."""

    refused: str = Field(description="The message that the tiling function logged.")
    approximate: bool = omitted(
        "The refusal may be caused by our approximation of the vendor's tiling API.",
        default=False,
    )


class HostFault(Model):
    """The host code crashed, divided by zero, hung or ran out of memory."""

    fault: str = Field(description="What happened, as a sentence.")
    path: str | None = omitted("The source file, relative to the operator's folder.")
    line: int | None = omitted()
    approximate: bool = omitted(
        "The fault may be caused by our approximation of the vendor's tiling API.", default=False
    )


def _host_kind(value: Any) -> str:
    keys = value if isinstance(value, dict) else getattr(type(value), "model_fields", ())
    return f"kind[{next((key for key in ('refused', 'fault') if key in keys), 'decided')}]"


Host = Annotated[
    Annotated[HostDecision, Tag("kind[decided]")]
    | Annotated[HostRefusal, Tag("kind[refused]")]
    | Annotated[HostFault, Tag("kind[fault]")],
    Discriminator(_host_kind),
]


class Case(Model):
    """One call of an operator. Tensors are in the order of the kernel's arguments."""

    version: Version1 = omitted("The version of the format. Saved cases have it.", default=1)
    inputs: tuple[Argument, ...] = ()
    outputs: tuple[Argument, ...] | None = omitted("If they are left out, InferShape gives them.")
    attrs: dict[str, AttrValue] = Field(
        {}, description="An attribute that is left out has its default from the OpDef."
    )
    host: Host | None = omitted(
        "The results of the tiling function. A case that has them needs no compiler."
    )
    cache: Annotated[Literal["cold", "warm"], AnyCase] = omitted(
        "`warm` means that the tensors were just used, so they may be in L2.", default="cold"
    )
    weight: Annotated[float, Field(ge=0, le=1e12)] = omitted(
        "`optimize` multiplies the time of this case by it.", default=1.0
    )

    @property
    def summary(self) -> str:
        """Describe the inputs, as in `float16[64,4096], none`."""
        return ", ".join(map(describe_argument, self.inputs))


def tensors_of(argument: Argument) -> tuple[Tensor, ...]:
    """One tensor, those of a tensor list, or none if the argument is absent."""
    return (argument,) if isinstance(argument, Tensor) else argument or ()


def describe_argument(argument: Argument) -> str:
    if argument is None:
        return "none"
    if isinstance(argument, Tensor):
        return f"{argument.dtype}[{','.join(map(str, argument.shape))}]"
    more = f", and {len(argument) - 3} more" if argument[3:] else ""
    return f"({', '.join(map(describe_argument, argument[:3]))}{more})"
