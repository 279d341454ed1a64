"""What a caller sees of an operator: its name, its tensors and its attributes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cost_model.errors import InputError
from cost_model.isa import c_type, moved_dtype
from cost_model.program import Given, ScalarArgument, Size, symbols_in
from tilewright.emitter.names import camel_case
from tilewright.emitter.operator.identifiers import check_operand_names
from tilewright.emitter.operator.ranges import OperatorRanges

_GE_TYPES = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}


def ge_type(dtype: str) -> str:
    """What follows `ge::DT_` or `ACL_` in the vendor's name of a type."""
    return _GE_TYPES.get(dtype, dtype.upper())


class Port(NamedTuple):
    """An input or an output. One that is written in place is both."""

    name: str
    shape: tuple[Size, ...]
    dtypes: tuple[str, ...]
    """One for each of the operator's types."""
    is_in_place: bool = False


class DynamicSize(NamedTuple):
    symbol: Given
    values: range
    input: int
    axis: int
    """The host reads the size from this axis of `input`."""
    may_be_zero: bool
    """Whether the size may be 0. Every output is then empty."""


class OperatorSignature(NamedTuple):
    name: str
    ranges: OperatorRanges
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    sizes: tuple[DynamicSize, ...]
    attributes: tuple[ScalarArgument, ...]
    """Floats, with their defaults. Each is also a field of TilingData, with the same name."""

    @property
    def op_type(self) -> str:
        return camel_case(f"_{self.name}")

    @property
    def typed_input(self) -> int:
        """The input whose type is the kernel's `T`."""
        following = (n for n, each in enumerate(self.inputs) if each.dtypes == self.ranges.dtypes)
        return next(following, 0)

    @property
    def dtypes(self) -> tuple[str, ...]:
        return self.inputs[self.typed_input].dtypes

    @property
    def template_argument(self) -> str:
        """The macro that the vendor's build defines for the type. A bool is copied as a byte."""
        if moved_dtype(self.dtypes[0]) != self.dtypes[0]:
            return c_type(self.dtypes[0])
        return f"DTYPE_{self.inputs[self.typed_input].name.upper()}"

    def element_type(self, port: Port) -> str:
        return "T" if port.dtypes == self.dtypes else c_type(port.dtypes[0])

    @property
    def arguments(self) -> list[tuple[str, Port]]:
        """Return the kernel's tensors, in order.

        An output that is also an input is named NAMERef.
        """
        outputs = [(each.name + "Ref" * each.is_in_place, each) for each in self.outputs]
        return [*((each.name, each) for each in self.inputs), *outputs]


def signature_of(
    name: str, ranges: OperatorRanges, attributes: Sequence[ScalarArgument] = ()
) -> OperatorSignature:
    samples = [ranges.at(ranges.sample, dtype) for dtype in ranges.dtypes]
    shapes = samples[0].shapes_by_name()
    if any(each.shapes_by_name() != shapes for each in samples):
        raise InputError(
            "workload.dtype", "these types need different sets of tensors; generate one at a time"
        )
    inputs, outputs = [], []
    for same in zip(*(each.tensors() for each in samples), strict=True):
        own, role = same[0].name, same[0].role
        shape = tuple(map(ranges.expression, shapes[own]))
        port = Port(own, shape, tuple(each.dtype for each in same), role == "updated")
        inputs += [port] if role in ("input", "updated") else []
        outputs += [port] if role != "input" else []
    names = [*shapes, *(each.name for each in attributes)]
    check_operand_names(names, [each.name for each in ranges.symbols])
    sizes = tuple(
        DynamicSize(
            symbol,
            size.values,
            *_where_read(symbol, inputs),
            all(any(symbol in symbols_in(n) for n in each.shape) for each in outputs),
        )
        for symbol, size in zip(ranges.symbols, ranges.sizes, strict=True)
    )
    signature = OperatorSignature(
        name, ranges, tuple(inputs), tuple(outputs), sizes, tuple(attributes)
    )
    _check_types(signature)
    return signature


def _where_read(symbol: Given, inputs: Sequence[Port]) -> tuple[int, int]:
    for number, port in enumerate(inputs):
        if symbol in port.shape:
            return number, port.shape.index(symbol)
    raise InputError(
        "workload.shape",
        f"no input has the axis {symbol.name}, so the operator cannot find its size; give it one "
        "size",
    )


def _check_types(signature: OperatorSignature) -> None:
    dtypes = signature.dtypes
    if len(dtypes) == 1:
        return
    for _, port in signature.arguments:
        if len(set(port.dtypes)) > 1 and port.dtypes != dtypes:
            raise InputError(
                "workload.dtype",
                f"the type of {port.name} is neither fixed nor that of an input; generate one "
                "type at a time",
            )
    if len(set(dtypes)) < len(dtypes) or any(moved_dtype(each) != each for each in dtypes):
        raise InputError(
            "workload.dtype", "these types cannot share one kernel template; generate one at a time"
        )
