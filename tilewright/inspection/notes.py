"""Notes on what was not checked in a case, and on likely mistakes in it."""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.cases import Case, HostDecision, Tensor, tensors_of
from tilewright.host import OpDef
from tilewright.inspection.arguments import is_one_call
from tilewright.inspection.operator import Signature
from tilewright.inspection.reply import CaseReport


def unknown_sizes(report: CaseReport) -> Iterator[str]:
    used = (each for each in report.tensors if each.read_bytes or each.written_bytes)
    if not (names := list(dict.fromkeys(each.name for each in used if each.size_bytes is None))):
        return
    advice = (
        "In the case, give every input and output, with null for an absent one."
        if is_one_call(report)
        else f"Give each size in bytes, as the value `{names[0]}:bytes`."
    )
    listed = ", ".join(f"`{name}`" for name in names)
    yield f"Bounds were not checked for {listed}, because the size is unknown. {advice}"


def unknown_elements(report: CaseReport) -> Iterator[str]:
    if listed := ", ".join(f"`{name}`" for name in report.unknown_inputs):
        yield (
            f"A size depends on data, and the kernel reads the elements of {listed}. To check "
            "more, give the elements: `--input 4,8:int32=16` sets all of them to 16. In a file of "
            "cases, use the tensor's `value`."
        )


def misplaced_names(case: Case, signature: Signature | None) -> Iterator[str]:
    for names, tensors in zip(signature or (), (case.inputs, case.outputs or ()), strict=False):
        for name, tensor in zip(names, tensors, strict=False):
            if isinstance(tensor, Tensor) and tensor.name in names and tensor.name != name:
                yield (
                    f"The tensor named `{tensor.name}` was used as `{name}`. "
                    f"Give tensors in this order: {', '.join(names)}."
                )


def unlisted_combination(case: Case, definition: OpDef) -> Iterator[str]:
    """Yield a note if the OpDef lists the type of each input, but not this combination of them."""
    firsts = (next(iter(tensors_of(each)), None) for each in case.inputs)
    dtypes = [each.dtype if each else None for each in firsts]
    given = [(p, dtype) for p, dtype in zip(definition.inputs, dtypes, strict=False) if dtype]
    is_each_listed = all(dtype in parameter.dtypes for parameter, dtype in given)
    if isinstance(case.host, HostDecision) and is_each_listed and not definition.matching(dtypes):
        listed = ", ".join(f"{dtype} for `{parameter.name}`" for parameter, dtype in given)
        yield (
            f"The OpDef does not list these types together: {listed}. "
            "The framework refuses such a case before it runs."
        )
