"""The data that the page draws for one tiling.

It comes from the program whose time is predicted.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from app.web.tile_map import TileMap, tile_map
from app.web.timeline import Timeline, timeline
from cost_model import Estimate, InputError, Tiling
from cost_model.answers import EstimateRequest, TileCopy, estimate_program, tile_copies
from cost_model.chips import Chip, find_chip
from cost_model.passes import require_legal
from cost_model.schema import Model
from cost_model.search import resolve_tiling, tiling_of
from cost_model.workloads import CubeProduct, CubeSetup, cube_setup


class Trial(Model):
    workload: dict[str, Any]
    """The workload, in the form that a tiling file has."""
    tiling: Tiling
    estimate: Estimate
    tiles: TileMap
    timeline: Timeline
    copies: tuple[TileCopy, ...]
    cube: CubeSetup | None
    remarks: tuple[str, ...]


def answer_trial(request: EstimateRequest, profiles: Sequence[Chip]) -> Trial:
    """Estimate a tiling, but place buffers that have no address as a recommendation would.

    Otherwise every change to the best tiling would also seem to cause bank conflicts.
    """
    chip, workload = find_chip(request.chip, profiles), request.workload
    candidates, program = resolve_tiling(chip, workload, request.tiling, spread=True)
    require_legal(program)
    # A library call iterates over the last axis itself, so tiles do not split that axis.
    drawn_axes = len(program.nest.view) - program.uses_library
    try:
        copies, remarks = tile_copies(chip, workload, candidates, program)
    except InputError as error:  # The tiling still has a time and its pictures.
        copies, remarks = [], [f"No copies are listed, because {error.message}."]
    return Trial(
        workload=workload.model_dump(mode="json", exclude_unset=True),
        tiling=tiling_of(workload, candidates, program),
        estimate=estimate_program(chip, workload, program),
        tiles=tile_map(program.nest, drawn_axes),
        timeline=timeline(chip, workload, program),
        copies=tuple(copies),
        cube=cube_setup(workload, chip, candidates, program)
        if isinstance(workload, CubeProduct)
        else None,
        remarks=tuple(remarks),
    )
