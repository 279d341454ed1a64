"""The files of an operator, laid out as the vendor's custom operators are."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any

from cost_model.chips import Chip
from cost_model.dtypes import is_float
from cost_model.errors import InputError
from cost_model.isa import literal
from cost_model.numeric import Int
from cost_model.program import Size, Symbol, symbols_in, text_of, value_of
from cost_model.tiling import Tiling
from cost_model.workloads import Matmul
from tilewright.emitter.names import camel_case
from tilewright.emitter.operator.cube.implement import implement_on_cube_cores
from tilewright.emitter.operator.identifiers import operator_name
from tilewright.emitter.operator.implementation import EMPTY_KEY, Implementation
from tilewright.emitter.operator.ranges import OperatorRanges
from tilewright.emitter.operator.signature import OperatorSignature, Port, ge_type
from tilewright.emitter.operator.vector.implement import VECTOR_OPS, implement_on_vector_cores
from tilewright.emitter.project import check_chip
from tilewright.emitter.request import KernelProject
from tilewright.emitter.source import render
from tilewright.inputs import SourceFile
from tilewright.tables import Sizes, op_of

_KINDS: dict[str, Callable[[Chip, str, OperatorRanges, Tiling], Implementation]] = {
    **dict.fromkeys(VECTOR_OPS, implement_on_vector_cores),
    "matmul": implement_on_cube_cores,
}
_FILES = {
    "op_kernel/{name}.cpp": "entry.cpp",
    "op_kernel/{name}_tiling_data.h": "tiling_data.h",
    "op_kernel/CMakeLists.txt": "kernel.cmake",
    "op_host/{name}_def.cpp": "def.cpp",
    "op_host/{name}_infershape.cpp": "infershape.cpp",
    "op_host/{name}_tiling.cpp": "tiling.cpp",
    "op_host/CMakeLists.txt": "host.cmake",
    "CMakeLists.txt": "project.cmake",
    "torch_binding/{name}_torch.cpp": "binding.cpp",
    "torch_binding/{name}_meta.h": "meta.h",
    "torch_binding/{name}_library.h": "library.h",
    "torch_binding/CMakeLists.txt": "binding.cmake",
    "tests/test_{name}.py": "test.py",
    "tilewright-ranges.yaml": "ranges.yaml",
    "README.md": "README.md",
}
_TORCH_TYPES = {
    "float16": "Half",
    "bfloat16": "BFloat16",
    "float32": "Float",
    "float64": "Double",
    "int8": "Char",
    "uint8": "Byte",
    "int16": "Short",
    "uint16": "UInt16",
    "int32": "Int",
    "uint32": "UInt32",
    "int64": "Long",
    "uint64": "UInt64",
    "bool": "Bool",
}
_TESTED_SHAPES = 12
_MOST_TESTED_ELEMENTS = 2**26


def generate_operator(
    chip: Chip, workload: Mapping[str, Any], tiling: Tiling, name: str | None = None
) -> KernelProject:
    op = op_of(workload)
    name = operator_name(f"{op}_custom" if name is None else name)
    if op not in _KINDS:
        raise InputError(
            "workload.op", f"there is no operator project for {op}, only for {', '.join(_KINDS)}"
        )
    check_chip(chip)
    implementation = _KINDS[op](chip, name, OperatorRanges(workload), tiling)
    values = _template_values(chip, implementation)
    texts = {
        path.format(name=name): render(f"operator/{template}", **values)
        for path, template in _FILES.items()
    }
    headers = {f"op_kernel/{path}": text for path, text in implementation.kernel_headers.items()}
    return KernelProject(
        files=tuple(SourceFile(path=path, text=text) for path, text in (headers | texts).items())
    )


def _template_values(chip: Chip, implementation: Implementation) -> dict[str, object]:
    signature = implementation.signature
    sample = signature.ranges.at(signature.ranges.sample)
    reference, used = sample.reference(), [p.dtypes for _, p in signature.arguments]
    tested = _tested_sizes(signature)

    def listed(shape: Sequence[Size], prefix: str = "") -> str:
        return ", ".join(text_of(each, lambda size: prefix + size.name) for each in shape)

    return {
        "op": signature,
        "name": signature.name,
        "type": signature.op_type,
        "kernel": implementation,
        "empty_key": EMPTY_KEY,
        "chip": chip,
        "soc": chip.soc_name.lower(),
        "warnings": sample.warnings(),
        "torch_lines": sample.torch_lines(),
        "reference": reference,
        "is_matmul": isinstance(sample, Matmul),
        "is_b_transposed": isinstance(sample, Matmul) and sample.transpose_b,
        "needs_cann_9_1": any(
            "ReduceRepeat" in text for text in implementation.kernel_headers.values()
        ),
        "row_inputs": _row_inputs(signature),
        "tested_sizes": tested,
        "usual_sizes": _usual(tested),
        "all_dtypes": list(dict.fromkeys(dtype for own in used for dtype in own)),
        "listed": listed,
        "spelled": _spelled,
        "sizes_in": lambda *shapes: [
            each
            for each in signature.sizes
            if any(each.symbol in symbols_in(n) for shape in shapes for n in shape)
        ],
        "ge_type": ge_type,
        "torch_type": _TORCH_TYPES.__getitem__,
        "is_float": is_float,
        "float_literal": lambda value: literal(float(value), "float32"),
        "camel": camel_case,
    }


def _spelled(values: range) -> str:
    return f"{values[0]}..{values[-1]}" + (f":{values.step}" if values.step > 1 else "")


def _row_inputs(signature: OperatorSignature) -> list[Port]:
    """The inputs whose rows the test scales. Weights, which all rows share, are not among them."""
    rows = signature.outputs[0].shape[:-1]
    found = [port for port in signature.inputs if port.shape[:-1] == rows]
    return found or [signature.inputs[signature.typed_input]]


def _usual(tested: Sequence[Sizes]) -> int:
    """Return the index of the smallest shape with no size of 0 or 1.

    PyTorch treats those sizes specially.
    """

    def rank(position: int) -> tuple[int, int]:
        return -min([2, *tested[position]]), math.prod(tested[position])

    return min(range(len(tested)), key=rank)


def _tested_sizes(signature: OperatorSignature) -> list[Sizes]:
    """The ends of the ranges, shapes between them and an empty one, if they are not too large."""
    ranges = signature.ranges

    def elements(sizes: Sizes) -> int:
        values: dict[Symbol, Int] = dict(zip(ranges.symbols, sizes, strict=True))
        shapes = (port.shape for _, port in signature.arguments)
        return max(int(value_of(math.prod(shape), values)) for shape in shapes)

    found = dict.fromkeys([*ranges.corners()[::-1], *islice(ranges.samples(0), 8 * _TESTED_SHAPES)])
    small = [each for each in found if elements(each) <= _MOST_TESTED_ELEMENTS] or [ranges.lows]
    empty = [
        (*ranges.lows[:n], 0, *ranges.lows[n + 1 :])
        for n, size in enumerate(signature.sizes)
        if size.may_be_zero
    ]
    return sorted([*empty[:1], *small[:_TESTED_SHAPES]])
