"""A vector or load kernel's source, from its plan."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from app.codegen.buffers import declare_buffers
from app.codegen.cat import CatWalk, cat_tile
from app.codegen.literals import c_type
from app.codegen.nest import Walk
from app.codegen.operands import Operand
from app.codegen.source import Lines, Scope
from app.codegen.stages import Stages
from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.errors import TilingError
from cost_model.plan import KernelPlan


def kernel_parts(chip: Chip, plan: KernelPlan, arguments: list[Operand]) -> dict[str, object]:
    """What the kernel's template is filled with."""
    _check_reserved_ub(chip, plan)
    constants, variables = Scope(), Scope()
    if plan.nest.segments:
        walk = CatWalk(plan.nest, constants, variables)
        stages = Stages(chip, plan, walk)
        work = walk.units(partial(cat_tile, stages, walk))
        arguments = arguments[1:]
    else:
        stages = Stages(chip, plan, Walk(plan.nest, constants, variables))
        work = stages.walk.units(stages.per_unit, sum(stage.barrier for stage in plan.stages))
    variables.declare("turn", "int32_t turn = 0;")
    prelude = stages.once_per_core(variables)
    before, after = _modes(plan)
    paragraphs = [
        ["AscendC::InitSocState();", *before],
        list(declare_tensors(arguments, bypass=plan.l2_bypass)),
        [
            "// Each buffer: its position, its byte address and its elements.",
            *declare_buffers(plan),
        ],
        variables.needed_by([*prelude, *work]),
        prelude,
        _titled("Every buffer starts out free.", stages.flags.for_every_set("SetFlag")),
        work,
        [*stages.flags.for_every_set("WaitFlag"), *after, "AscendC::PipeBarrier<PIPE_ALL>();"],
    ]
    body = [line for paragraph in paragraphs if paragraph for line in ("", *paragraph)][1:]
    return {
        "constants": constants.needed_by(["CORES", *body]),
        "body": body,
        "qualifiers": _qualifiers(plan),
        "element_bytes": size_of(plan.buffers[0].dtype),
    }


def declare_tensors(operands: list[Operand], *, bypass: bool) -> Iterator[str]:
    for operand in operands:
        name, kind = operand.name, c_type(operand.dtype)
        yield f"GlobalTensor<{kind}> {name}Gm;"
        pointer = f"reinterpret_cast<__gm__ {kind}*>({name}Ptr)"
        yield f"{name}Gm.SetGlobalBuffer({pointer}, {operand.elements});"
        if bypass and operand.role == "input":
            yield f"{name}Gm.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);"


def _check_reserved_ub(chip: Chip, plan: KernelPlan) -> None:
    """The top of UB is the scratch of Select on A2, and the stack of vector calls on the 950."""
    calls = {each.name for each in plan.instructions if each.pipe == "vector"}
    if not (calls if chip.arch.id == "3510" else "select" in calls):
        return
    end = max(slot.address + slot.buffer.size_bytes for slot in plan.slots)
    if end > chip.arch.ub_usable_bytes:
        raise TilingError(
            "tiling.tile",
            f"the buffers end at byte {end}, in reserved UB that this kernel's vector calls use; "
            f"keep them within {chip.arch.ub_usable_bytes} B",
            "reserved-memory",
        )


def _titled(comment: str, lines: Lines) -> Lines:
    return lines and [f"// {comment}", *lines]


def _modes(plan: KernelPlan) -> tuple[Lines, Lines]:
    """What is switched on for the whole kernel, and off again at its end."""
    for access in plan.accesses:
        if access.atomic:
            return [f"AscendC::SetAtomicAdd<{c_type(access.dtype)}>();"], [
                "AscendC::DisableDmaAtomic();"
            ]
        if access.engine == "nddma":
            return ["AscendC::NdDmaDci();"], []
    return [], []


def _qualifiers(plan: KernelPlan) -> str:
    if any(stage.barrier for stage in plan.stages):
        # SyncAll needs the mixed kernel type, and all its cores at once.
        return "__schedmode__(1) __global__ __mix__(0, 1)"
    return "__global__ __cube__" if plan.on_cube else "__global__ __vector__"
