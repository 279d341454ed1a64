"""The files that `tune` writes. They are checked first, and written before anything is printed."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from app.files import check_distinct, check_writable
from app.hardware.runs_file import add_runs, check_runs_output
from app.lint.tilings.save import check_save, save_tiling
from cost_model.calibration.runs import Measured, Run
from cost_model.search.tuning import Trial, Tuning
from cost_model.search.tuning_storage import journal_path
from cost_model.workloads import AnyOperator


@dataclass
class TuningOutputs:
    chip: str
    workload: AnyOperator
    study: str
    save: Path | None
    runs: Path | None
    force: bool
    _written: set[int] = field(default_factory=set, init=False)

    def check(self) -> None:
        journal = journal_path(self.study)
        check_distinct({"--study": journal, "--save": self.save, "--runs": self.runs})
        if journal:
            check_writable(journal)
        if self.save:
            check_save(self.save, self.chip, self.workload, force=self.force)
        if self.runs:
            check_runs_output(self.runs, force=self.force)

    def add_trials(self, tuning: Tuning) -> None:
        """Add the study's trials that gave a time, and that this object has not written yet."""
        if not self.runs:
            return
        new = [t for t in tuning.finished() if t.time_us and t.number not in self._written]
        if new:
            add_runs(self.runs, [self._run(tuning.name, trial) for trial in new], force=self.force)
            self._written.update(trial.number for trial in new)

    def save_best(self, best: Trial | None) -> None:
        if self.save and best:
            save_tiling(self.save, self.chip, self.workload, best.tiling, force=self.force)

    def _run(self, study: str, trial: Trial) -> Run:
        return Run(
            id=f"{study}-{trial.number}",
            group=study,
            chip=self.chip,
            workload=self.workload,
            tiling=trial.tiling,
            measured=Measured(time_us=trial.time_us),
        )
