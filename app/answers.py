"""Answer a request of the service or the command line, by calling the Python API.

The chip is looked up here, among `profiles` and the built-in chips, so a request cannot name a
file.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import tilewright
from cost_model import Chip, find_chip

if TYPE_CHECKING:
    from cost_model.answers import EstimateRequest, RecommendRequest
    from cost_model.copies import PlanRequest
    from tilewright.emitter import KernelRequest
    from tilewright.inspection import InspectRequest
    from tilewright.linter import LintRequest


def answer_recommend(
    request: RecommendRequest, profiles: Sequence[Chip]
) -> tilewright.Recommendation:
    chip = find_chip(request.chip, profiles)
    return tilewright.recommend(chip, request.workload, fixed=request.fixed)


def answer_estimate(request: EstimateRequest, profiles: Sequence[Chip]) -> tilewright.Estimate:
    return tilewright.estimate(find_chip(request.chip, profiles), request.workload, request.tiling)


def answer_plan(request: PlanRequest, profiles: Sequence[Chip]) -> tilewright.PlanReply:
    keys = request.model_dump(exclude={"chip"})
    return tilewright.plan_copy(find_chip(request.chip, profiles), **keys)


def answer_kernel(request: KernelRequest, profiles: Sequence[Chip]) -> tilewright.KernelProject:
    return tilewright.generate(find_chip(request.chip, profiles), request.workload, request.tiling)


def answer_lint(request: LintRequest, profiles: Sequence[Chip]) -> tilewright.LintReport:
    chip = None if request.chip is None else find_chip(request.chip, profiles)
    # Each key is named, so that no later field of a request can become `paths` or `run_host`.
    return tilewright.lint(
        chip,
        workload=request.workload,
        tiling=request.tiling,
        files=request.files,
        values=request.values,
        select=request.select,
        ignore=request.ignore,
        min_saving_percent=request.min_saving_percent,
        profiles=profiles,
    )


def answer_inspect(request: InspectRequest, profiles: Sequence[Chip]) -> tilewright.Inspection:
    chip = find_chip(request.chip, profiles)
    return tilewright.inspect(chip, files=request.files, cases=request.cases, values=request.values)
