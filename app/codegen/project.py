"""A kernel with what is needed to build, run and check it, laid out as the vendor's samples are."""

from __future__ import annotations

from collections.abc import Sequence

from app.codegen.kernel import kernel_parts
from app.codegen.matmul import matmul_parts
from app.codegen.operands import Formula, Operand, dense, operands_of
from app.codegen.reference import reference_of
from app.codegen.request import KernelProject, KernelRequest
from app.codegen.source import render
from app.codegen.stages import workspace_elements
from app.lint.findings import SourceFile
from cost_model.chips import Chip, find_chip
from cost_model.errors import InputError
from cost_model.legality import broken
from cost_model.lowering import settle, tiling_of
from cost_model.plan import WORKSPACE, KernelPlan
from cost_model.recommendation import best_tiling
from cost_model.tiling import Tiling
from cost_model.workloads.base import Operator
from cost_model.workloads.matmul.operator import Matmul

_ARCHITECTURES = ("2201", "3510")
_MATMUL_WORKSPACE = dense(WORKSPACE, "uint8", "scratch", (1,))


def answer_kernel(request: KernelRequest, profiles: Sequence[Chip]) -> KernelProject:
    return generate_project(find_chip(request.chip, profiles), request.workload, request.tiling)


def generate_project(chip: Chip, workload: Operator, tiling: Tiling | None = None) -> KernelProject:
    if chip.arch.id not in _ARCHITECTURES:
        raise InputError(
            "chip",
            f"there is no generator for {chip.title}, which lacks DataCopyPad; "
            "kernels are generated for A2, A3 and 950 chips",
        )
    candidates, plan = settle(chip, workload, _completed(chip, workload, tiling or Tiling()))
    for error in broken(plan):
        raise error
    operands = operands_of(workload)
    arguments = _arguments(plan, operands)
    if isinstance(workload, Matmul):
        arguments.append(_MATMUL_WORKSPACE)
        template, parts = "matmul.asc", matmul_parts(workload, candidates, plan, operands)
    else:
        template, parts = "kernel.asc", kernel_parts(chip, plan, arguments)
    shared = {
        "name": workload.op,
        "arch": chip.arch.id,
        "operands": operands,
        "arguments": arguments,
        "notes": notes_of(workload),
        "reference": reference_of(workload, operands),
        "settings": tiling_of(workload, candidates, plan).model_dump(
            exclude={"ub_offsets"}, mode="json"
        ),
    }
    texts = {f"{workload.op}_kernel.asc": render(template, **shared, **parts)}
    for path in ("main.cpp", "CMakeLists.txt", "scripts/gen_data.py", "scripts/verify_result.py"):
        texts[path] = render(path.removeprefix("scripts/"), **shared)
    return KernelProject(
        files=tuple(SourceFile(path=path, text=text) for path, text in texts.items())
    )


def notes_of(workload: Operator) -> list[str]:
    """Where the kernel's results may not be those that its user means."""
    return workload.truncation_notes() if isinstance(workload, Formula) else []


def _completed(chip: Chip, workload: Operator, tiling: Tiling) -> Tiling:
    if tiling.cores and (tiling.tile or (tiling.single_core and tiling.base)):
        return tiling
    try:
        return best_tiling(chip, workload, tiling)
    except InputError as error:
        error.field = error.field.replace("fixed.", "tiling.")
        raise


def _arguments(plan: KernelPlan, operands: list[Operand]) -> list[Operand]:
    """The kernel's pointers. The inputs of `cat` come as a table of their addresses."""
    if plan.nest.segments:
        return [dense("addresses", "uint64", "input", (len(operands) - 1,)), operands[-1]]
    shares = [each for each in plan.accesses if each.operand == WORKSPACE]
    if not shares:
        return list(operands)
    return [
        *operands,
        dense(WORKSPACE, shares[0].dtype, "scratch", (sum(workspace_elements(plan)),)),
    ]
