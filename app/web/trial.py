"""Everything that the page draws for one tiling, from the plan that is priced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from app.web.tile_map import TileMap, tile_map
from app.web.timeline import Timeline, timeline
from cost_model import Estimate, Tiling
from cost_model.answers import EstimateRequest, estimate_program
from cost_model.chips import Chip, find_chip
from cost_model.passes import broken
from cost_model.schema import Model
from cost_model.search import lower, resolve_tiling, tiling_of
from cost_model.workloads import K, Matmul


class Trial(Model):
    workload: dict[str, Any]
    """As a tiling file would hold it."""
    tiling: Tiling
    estimate: Estimate
    tiles: TileMap
    timeline: Timeline


def answer_trial(request: EstimateRequest, profiles: Sequence[Chip]) -> Trial:
    """As an estimate, but buffers with no address are placed as a recommendation places them.

    Otherwise every change to the best tiling would seem to cost bank conflicts too.
    """
    chip, workload = find_chip(request.chip, profiles), request.workload
    candidates = replace(
        resolve_tiling(chip, workload, request.tiling)[0], avoid_bank_conflicts=True
    )
    plan = lower(chip, workload, candidates)
    if faults := broken(plan):
        raise faults[0]
    return Trial(
        workload=workload.model_dump(mode="json", exclude_unset=True),
        tiling=tiling_of(workload, candidates, plan),
        estimate=estimate_program(chip, workload, plan),
        tiles=tile_map(plan.nest, K if isinstance(workload, Matmul) else len(plan.nest.view)),
        timeline=timeline(chip, workload, plan),
    )
