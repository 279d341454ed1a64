"""A kernel with what is needed to build, run and check it, laid out as the vendor's samples are."""

from __future__ import annotations

from cost_model.answers import best_tiling
from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from cost_model.isa import literal
from cost_model.program import WORKSPACE, Program, scalar_arguments
from cost_model.search import kernel_program, resolve_tiling, tiling_of
from cost_model.tiling import Tiling
from cost_model.workloads import Matmul, Operator, Tensor, dense
from tilewright.emitter.kernel import kernel_text
from tilewright.emitter.matmul import matmul_parts
from tilewright.emitter.names import scalar_name
from tilewright.emitter.request import KernelProject
from tilewright.emitter.source import render
from tilewright.inputs import SourceFile


def generate_project(chip: Chip, workload: Operator, tiling: Tiling | None = None) -> KernelProject:
    workload.require_generated()
    check_chip(chip)
    tiling = completed_tiling(chip, workload, tiling or Tiling())
    candidates, program = resolve_tiling(chip, workload, tiling)
    kernel = kernel_text(chip, kernel_program(chip, workload, program))
    shared = {
        "name": workload.op,
        "arch": chip.arch.id,
        "operands": workload.tensors(),
        "arguments": [*workload.arguments(), *_workspace(program)],
        "scalars": {
            scalar_name(each): literal(each, "float32") for each in scalar_arguments(program)
        },
        "uses_library": program.uses_library,
        "notes": workload.warnings(),
        "reference": workload.reference(),
        "settings": tiling_of(workload, candidates, program).model_dump(
            exclude={"ub_offsets"}, mode="json"
        ),
    }
    if isinstance(workload, Matmul):
        template, parts = "matmul.asc", matmul_parts(workload, candidates, program)
    else:
        template, parts = "kernel.asc", {}
    texts = {f"{workload.op}_kernel.asc": render(template, kernel=kernel, **shared, **parts)}
    for path in ("main.cpp", "CMakeLists.txt", "scripts/gen_data.py", "scripts/verify_result.py"):
        texts[path] = render(path.removeprefix("scripts/"), **shared)
    return KernelProject(
        files=tuple(SourceFile(path=path, text=text) for path, text in texts.items())
    )


def check_chip(chip: Chip) -> None:
    if not chip.has("data_copy_pad"):
        raise InputError(
            "chip",
            f"there is no generator for {chip.title}, which has no DataCopyPad; kernels are "
            "generated for A2, A3 and 950 chips",
        )


def completed_tiling(chip: Chip, workload: Operator, tiling: Tiling) -> Tiling:
    tiling = workload.generated_tiling(tiling)
    if tiling.cores and (tiling.tile or (tiling.single_core and tiling.base)):
        return tiling
    try:
        return best_tiling(chip, workload, tiling)
    except InputError as error:
        error.field = error.field.replace("fixed.", "tiling.")
        raise


def _workspace(program: Program) -> list[Tensor]:
    """Return the workspace.

    A library call with no workspace of ours gets the library's workspace, whose size the host
    queries.
    """
    sizes = [(each.dtype, int(each.size_bytes) // size_of(each.dtype)) for each in program.tensors]
    sizes += [("uint8", 1)] * (program.uses_library and not sizes)
    return [dense(WORKSPACE, dtype, "scratch", (elements,)) for dtype, elements in sizes]
