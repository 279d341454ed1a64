"""`tilewright.generate`."""

from __future__ import annotations

from cost_model.answers import (
    TilingLike,
    WorkloadLike,
    tiling_argument,
    workload_argument,
)
from tilewright.emitter.project import generate_project
from tilewright.emitter.request import KernelProject
from tilewright.inputs import ChipLike, read_chip


def generate(
    chip: ChipLike, workload: WorkloadLike, tiling: TilingLike | None = None
) -> KernelProject:
    """An Ascend C kernel, with a host program, a CMake file and checks. No file is written.

        generate("910b2", {"op": "softmax", "shape": [4096, 1024], "dtype": "float16"}).files

    The search completes a `tiling` that is missing or partial.
    """
    return generate_project(
        read_chip(chip), workload_argument(workload), tiling_argument(tiling or {})
    )
