"""The bodies of the model's routes, and the list of chips."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from cost_model.chips import Chip, Constant, all_chips
from cost_model.schema import Model, omitted
from cost_model.tiling import Tiling
from cost_model.workloads import Workload

ChipName = Annotated[str, Field(max_length=200, description="The chip, in any common spelling.")]
_ADD: dict[str, Any] = {
    "chip": "910b2",
    "workload": {"op": "add", "shape": [8192, 8192], "dtype": "float16"},
}
_TILING: dict[str, Any] = {"tile": [1, 8192], "cores": 48, "buffers": 2}


class RecommendRequest(Model):
    model_config = ConfigDict(json_schema_extra={"examples": [_ADD]})

    chip: ChipName
    workload: Workload
    fixed: Tiling | None = omitted("A part of the tiling that must be kept.")


class EstimateRequest(Model):
    model_config = ConfigDict(json_schema_extra={"examples": [{**_ADD, "tiling": _TILING}]})

    chip: ChipName
    workload: Workload
    tiling: Tiling


class ChipSummary(Model):
    name: str
    title: str
    architecture: str
    vector_cores: int
    cube_cores: int
    clock_mhz: float
    ub_usable_bytes: int
    l2_bytes: int
    hbm_gbps: float = Field(description="The predicted HBM bandwidth of contiguous reads.")
    measured_families: tuple[str, ...] = Field(
        description="The operator families that have measured runs on this chip."
    )
    constants: dict[str, Constant]


class ChipList(Model):
    chips: tuple[ChipSummary, ...]


def list_chips(profiles: Sequence[Chip]) -> ChipList:
    return ChipList(chips=tuple(map(summarise_chip, all_chips(profiles))))


def summarise_chip(chip: Chip) -> ChipSummary:
    return ChipSummary(
        name=chip.name,
        title=chip.title,
        architecture=chip.arch.id,
        vector_cores=chip.vector_cores,
        cube_cores=chip.cube_cores,
        clock_mhz=chip.clock_mhz,
        ub_usable_bytes=chip.arch.ub_usable_bytes,
        l2_bytes=chip.l2_bytes,
        hbm_gbps=round(chip.hbm_peak_gbps * float(chip.costs.hbm_efficiency)),
        measured_families=tuple(chip.evidence.sizes),
        constants=chip.constants,
    )
