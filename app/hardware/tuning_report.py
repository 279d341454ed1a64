"""What a study found."""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.calibration.runs import Measured, Run
from cost_model.chips import Chip
from cost_model.schema import Model
from cost_model.search.tuning import Trial, Tuning
from cost_model.workloads import AnyOperator


class TuningReport(Model):
    chip: str
    assumptions: tuple[str, ...]
    study: str
    resumed_trials: int
    """Those that had finished before this start."""
    best: Trial | None
    trials: tuple[Trial, ...]


def report_of(chip: Chip, tuning: Tuning, resumed: int) -> TuningReport:
    return TuningReport(
        chip=chip.name,
        assumptions=chip.assumptions,
        study=tuning.name,
        resumed_trials=resumed,
        best=tuning.best(),
        trials=tuple(tuning.finished()),
    )


def runs_of(report: TuningReport, workload: AnyOperator) -> Iterator[Run]:
    for trial in report.trials:
        if trial.time_us:
            yield Run(
                id=f"{report.study}-{trial.number}",
                group=report.study,
                chip=report.chip,
                workload=workload,
                tiling=trial.tiling,
                measured=Measured(time_us=trial.time_us),
            )
