"""Price a float32 matmul that ran in HF32 mode, in which the cube rounds its inputs."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.workloads import AnyOperator
from tilewright.profiling.msprof import KernelSignature

ASSUMED = "HF32 mode runs at the vendor's cube rate; the model has no measured run in that mode"
_SHARE_OF_FLOAT16_RATE = 1 / 2
"""16 x 16 x 8 against 16 x 16 x 16 per cycle, on every architecture that has HF32.

Source: asc-devkit, cube instruction performance.
"""


def applies(signature: KernelSignature, workload: AnyOperator, chip: Chip) -> bool:
    """The profile states the mode for every kernel, but it changes only float32 on the cube."""
    on_cube = workload.on_cube() and workload.dtype in chip.arch.cube_macs
    return signature.hf32 and on_cube and workload.dtype == "float32"


def in_hf32_mode(chip: Chip) -> Chip:
    rates = chip.arch.cube_macs
    rates = rates | {"float32": round(rates["float16"] * _SHARE_OF_FLOAT16_RATE)}
    return chip.model_copy(update={"arch": chip.arch.model_copy(update={"cube_macs": rates})})
