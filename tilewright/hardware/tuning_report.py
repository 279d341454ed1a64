"""What a study found."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.schema import Model
from tilewright.hardware.tuning import MeasuredTrial, Tuning


class TuningReport(Model):
    chip: str
    assumptions: tuple[str, ...]
    study: str
    resumed_trials: int
    """The number of trials that had finished before this run started."""
    best: MeasuredTrial | None
    trials: tuple[MeasuredTrial, ...]


def report_of(chip: Chip, tuning: Tuning, resumed: int) -> TuningReport:
    return TuningReport(
        chip=chip.name,
        assumptions=chip.assumptions,
        study=tuning.name,
        resumed_trials=resumed,
        best=tuning.best(),
        trials=tuple(tuning.finished()),
    )
