"""`tilewright.generate`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from cost_model.answers import (
    TilingLike,
    WorkloadLike,
    short_errors,
    tiling_argument,
    workload_argument,
)
from cost_model.errors import InputError
from cost_model.workloads import Operator
from tilewright.emitter.project import generate_project
from tilewright.emitter.request import KernelProject
from tilewright.inputs import ChipLike, read_chip


def generate(
    chip: ChipLike,
    workload: WorkloadLike,
    tiling: TilingLike | None = None,
    *,
    project: Literal["kernel", "operator"] = "kernel",
    name: str | None = None,
) -> KernelProject:
    """Generate an Ascend C kernel, with a host program, CMake file and tests. No file is written.

        generate("910b2", {"op": "softmax", "shape": [4096, 1024], "dtype": "float16"}).files

    The search completes a `tiling` that is missing or partial.

    With `project="operator"`, it is a custom operator called `name`, with `op_host`, `op_kernel`
    and a PyTorch binding. The workload's sizes may then be ranges, and its `dtype` a list.

        generate("910b2", {"op": "softmax", "shape": ["1..8192", 4096], "dtype": "float16"},
                 project="operator", name="my_softmax")
    """
    if project == "operator":
        from tilewright.emitter.operator.project import generate_operator

        fields = (
            workload.model_dump(exclude_unset=True) if isinstance(workload, Operator) else workload
        )
        if not isinstance(fields, Mapping):
            raise InputError("workload", f"must be a mapping, not {type(fields).__name__}")
        with short_errors("workload"):
            return generate_operator(read_chip(chip), fields, tiling_argument(tiling or {}), name)
    if project != "kernel":
        raise InputError("project", f"must be kernel or operator, not {str(project)[:40]!r}")
    if name is not None:
        raise InputError("name", "only an operator project has a name; add --project operator")
    return generate_project(
        read_chip(chip), workload_argument(workload), tiling_argument(tiling or {})
    )
