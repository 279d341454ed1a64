"""The kernel classes and the tiling function of an operator that runs on vector cores."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.isa import c_type
from cost_model.passes import BUFFER_COUNT
from cost_model.program import (
    ROW_LENGTH,
    ROW_SHARE,
    WORKSPACE,
    Given,
    ScalarArgument,
    Size,
    full,
    scalar_arguments,
    simplified,
    text_of,
)
from cost_model.tiling import Tiling, defaults
from cost_model.workloads import OPERATORS, Operator
from tilewright.emitter.names import camel_case
from tilewright.emitter.operator.flags import check_flags
from tilewright.emitter.operator.implementation import Implementation, TilingField, TilingKey
from tilewright.emitter.operator.ranges import OperatorRanges
from tilewright.emitter.operator.signature import OperatorSignature, ge_type, signature_of
from tilewright.emitter.operator.vector.fitting import TilingFunction, fitted
from tilewright.emitter.operator.vector.formulas import CONSTANTS
from tilewright.emitter.operator.vector.host import host_text, step_lines, sum_lines
from tilewright.emitter.operator.vector.kernel import ClassPrinter
from tilewright.emitter.operator.vector.structures import Cut, Structure, View
from tilewright.emitter.source import Lines, block, render

VECTOR_OPS = tuple(
    op for op, kind in OPERATORS.items() if kind.lower_for_ranges is not Operator.lower_for_ranges
)
_FLAGS = ("tile", "cores", "buffers", "l2_bypass")
_NEUTRAL = defaults("reduce_splits", "l2_slices", "core_order", "transpose", "pack_rows")
_OF_THE_HOST = {
    ROW_LENGTH: "The length of a reduction.",
    ROW_SHARE: "1 divided by the length of a reduction.",
}


def implement_on_vector_cores(
    chip: Chip, name: str, ranges: OperatorRanges, fixed: Tiling
) -> Implementation:
    signature, view = signature_of(name, ranges), View(chip, ranges)
    check_flags(chip, view.samples[0], fixed, _FLAGS, _NEUTRAL)
    function = fitted(view, fixed)
    structures = [each.structure for each in function.keys]
    programs = [kernel.program for each in structures for kernel in each.kernels]
    scalars = list(dict.fromkeys(s for program in programs for s in scalar_arguments(program)))
    signature = signature_of(name, ranges, [each for each in scalars if each not in _OF_THE_HOST])
    titles = _titles(structures)
    keys, headers = (
        [],
        {f"{name}_common.h": render("operator/common.h", name=name, type=signature.op_type)},
    )
    for number, (structure, (title, meaning)) in enumerate(zip(structures, titles, strict=True), 1):
        kernel = camel_case(f"Kernel_{title}")
        headers[f"{name}_{title}.h"] = _class_text(
            signature, structure, kernel, title, meaning, fixed
        )
        tensors = [
            *(own for own, _ in signature.arguments),
            *[WORKSPACE] * structure.splits_reductions,
        ]
        statements = [
            f"Ns{signature.op_type}::{kernel}<{signature.template_argument}> op;",
            f"op.Init({', '.join(tensors)}, tilingData, &pipe);",
            "op.Process();",
        ]
        task_type = "KERNEL_TYPE_MIX_AIV_1_0" if structure.splits_reductions else ""
        keys.append(TilingKey(number, meaning, statements, task_type))
    derived = [each for each in scalars if each in _OF_THE_HOST]
    return Implementation(
        signature,
        tuple(dict.fromkeys(_fields(view, structures, derived))),
        tuple(keys),
        _host_code(signature, view, function, titles, derived),
        headers,
        host_includes=("<algorithm>", "<cmath>"),
        notes=(
            "The tiling function asks the platform for its vector cores and its UB. Its constants "
            f"were chosen with Tilewright's cost model for {chip.title}.",
            "The inputs bypass L2." if fixed.l2_bypass else "Inputs are read through L2.",
        ),
    )


def _titles(structures: Sequence[Structure]) -> list[tuple[str, str]]:
    """For each key: its name, and a sentence."""
    titles = []
    for each in structures:
        nouns, cuts, last = each.view.nouns, each.cuts, each.last_axis
        cut = [axis for axis, how in enumerate(cuts) if how not in (Cut.LEAST, Cut.WHOLE)]
        parts = [
            f"{'some' if axis in cut else 'all'} {noun}s"
            for axis, noun in enumerate(nouns)
            if cuts[axis] is not Cut.LEAST
        ]
        title = "split_" + "_".join(f"{nouns[axis]}s" for axis in cut) if cut else "one_tile"
        meaning = f"A tile has {' and '.join(parts)}."
        if each.splits_reductions:
            title, meaning = "shared_reduction", f"{meaning} Several cores share each reduction."
        elif last and last[1] < full(each.view.sizes[-1]):
            title, meaning = (
                f"{title}_short",
                f"{meaning} There are at most {last[1]} {nouns[-1]}s.",
            )
        titles.append((title, meaning))
    return titles


def _fields(
    view: View, structures: Sequence[Structure], derived: Sequence[ScalarArgument]
) -> Iterator[TilingField]:
    for noun, size in zip(view.nouns, view.sizes, strict=True):
        if isinstance(size, Given):
            yield TilingField("int64_t", size.name, f"The total number of {noun}s.")
    for each in structures:
        for axis in each.chosen_axes:
            meaning = f"The number of {view.nouns[axis]}s in a full tile."
            yield TilingField("int64_t", text_of(each.tile[axis]), meaning)
        if each.splits_reductions:
            yield TilingField(
                "int64_t", text_of(each.team_size), "The number of cores that share a reduction."
            )
    yield TilingField("int64_t", BUFFER_COUNT.name, "The number of buffers in each queue.")
    yield from (TilingField("float", each.name, _OF_THE_HOST[each]) for each in derived)


def _by_type(bodies: Mapping[str, Lines], test: str, opener: str) -> Lines:
    """One branch for each distinct body. `test` has a place for the type."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for dtype, own in bodies.items():
        groups.setdefault(tuple(own), []).append(dtype)
    *special, usual = sorted(groups, key=lambda body: len(groups[body]))
    lines: Lines = []
    for body in special:
        condition = " || ".join(test.format(dtype) for dtype in groups[body])
        lines += block(f"{'} else ' * bool(lines)}{opener} ({condition})", list(body))[:-1]
    return [*lines, *block("} else", list(usual))] if lines else list(usual)


def _class_text(
    signature: OperatorSignature,
    structure: Structure,
    kernel: str,
    title: str,
    meaning: str,
    fixed: Tiling,
) -> str:
    view = structure.view
    printers: list[ClassPrinter] = []
    for own, dtype in zip(structure.kernels, signature.dtypes, strict=True):
        printers.append(ClassPrinter(view.chip, signature, own, dtype, tuple(printers)))

    def merged(bodies: Mapping[ClassPrinter, Lines]) -> Lines:
        by_type = {c_type(printer.dtype): body for printer, body in bodies.items()}
        return _by_type(by_type, "AscendC::IsSameType<T, {}>::value", "if constexpr")

    parameters = {name: own[0] for each in printers for name, own in each.methods.items()}
    methods = {
        name: (
            own,
            merged({each: each.methods[name][1] for each in printers if name in each.methods}),
        )
        for name, own in parameters.items()
    }
    scope, shapes = printers[0].scope, view.samples[0].shapes_by_name()
    counts: list[tuple[str, str, Size]] = [
        (own, signature.element_type(port), structure.lifted(math.prod(shapes[port.name])))
        for own, port in signature.arguments
    ]
    counts += [
        (WORKSPACE, c_type(each.dtype), each.size_bytes // size_of(each.dtype))
        for each in structure.kernels[0].program.tensors
        if each.name == WORKSPACE
    ]
    tensors = [(own, element, scope.size(simplified(count))) for own, element, count in counts]
    buffer_lines = merged({each: each.buffer_lines() for each in printers})
    regions = {
        each.scope.member(region.buffer): region.ends
        for each in printers
        for region in each.kernel.regions
        if region.buffer
    }
    return render(
        "operator/kernel_class.h",
        name=signature.name,
        type=signature.op_type,
        title=title,
        meaning=meaning,
        kernel=kernel,
        tensors=tensors,
        bypassing=[
            port.name for port in signature.inputs if fixed.l2_bypass and not port.is_in_place
        ],
        buffer_lines=buffer_lines,
        regions=regions,
        numbers={name: kind for each in printers for name, kind in each.scope.members.items()},
        methods=methods,
        camel=camel_case,
    )


def _host_code(
    signature: OperatorSignature,
    view: View,
    function: TilingFunction,
    titles: Sequence[tuple[str, str]],
    derived: Sequence[ScalarArgument],
) -> str:
    keys: list[dict[str, Any]] = []
    for (structure, steps), (title, meaning) in zip(function.keys, titles, strict=True):
        needs = {
            ge_type(dtype): sum_lines(kernel.ub_bytes)
            for dtype, kernel in zip(signature.dtypes, structure.kernels, strict=True)
        }
        workspace = [
            t.size_bytes for t in structure.kernels[0].program.tensors if t.name == WORKSPACE
        ]
        keys.append(
            {
                "title": camel_case(f"_{title}"),
                "meaning": meaning,
                "ub_lines": _by_type(needs, "dtype == ge::DT_{}", "if"),
                "by_type": len(set(map(tuple, needs.values()))) > 1,
                "lines": step_lines(steps),
                "workspace": host_text(simplified(workspace[0])) if workspace else "",
            }
        )
    totals = [
        f"tiling.{size.name} = {text_of(length, lambda each: f'problem.{each.name}')};"
        for size, length in zip(view.sizes, view.lengths, strict=True)
        if isinstance(size, Given)
    ]
    for each in derived:
        length = f"static_cast<float>({host_text(view.sizes[view.reduced[0]])})"
        totals.append(f"tiling.{each.name} = {'1.0f / ' * (each == ROW_SHARE)}{length};")
    budget = step_lines(function.budget)
    code = "\n".join([*budget, *(line for key in keys for line in key["lines"])])
    return render(
        "operator/vector_tiling.cpp",
        constants=[
            (each.name, function.constants[each.name], meaning)
            for each, meaning in CONSTANTS.items()
            if each.name in code
        ],
        most_bytes=view.chip.arch.ub_usable_bytes,
        code="\n".join([code, *(line for key in keys for line in key["ub_lines"])]),
        totals=totals,
        budget=budget,
        keys=keys,
    )
