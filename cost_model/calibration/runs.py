"""Measured runs: the published ones that ship with the model, and the type of any other."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from pydantic import ConfigDict, Field

from cost_model.schema import Model
from cost_model.tiling import Tiling
from cost_model.workloads import Workload


class Measured(Model):
    model_config = ConfigDict(extra="allow")

    time_us: float = Field(gt=0)


class Run(Model):
    """One line of a runs file. Other keys are kept, but are not read."""

    model_config = ConfigDict(extra="allow")

    chip: str
    workload: Workload
    tiling: Tiling | None
    measured: Measured
    id: str = ""
    group: str = ""
    """Runs of one group differ only in their tiling."""
    set: str = ""
    notes: str = ""


class PublishedRun(Run):
    assumed_tiling: Tiling | None = None
    """Set on the library runs that are fitted: a good tiling without L2 bypass, as the search gave
    it for the starting constants. It is stored so that the fit does not depend on the search."""
    timing: str = ""
    suspect: bool = False


class SourceRun(Model):
    """A run of a kernel that was read from source."""

    model_config = ConfigDict(extra="allow")

    chip: str
    measured: Measured
    path: str = ""
    """The path of the operator."""
    id: str = ""
    group: str = ""
    """Runs of one group are variants of one kernel, on one workload."""
    set: str = ""


@cache
def published_runs() -> tuple[PublishedRun, ...]:
    lines = Path(__file__).with_name("runs.jsonl").read_text(encoding="utf-8").splitlines()
    return tuple(map(PublishedRun.model_validate_json, lines))


def suspect_groups() -> set[str]:
    """Groups with a run that disagrees with its own published cycle counts."""
    return {run.group for run in published_runs() if run.suspect}
