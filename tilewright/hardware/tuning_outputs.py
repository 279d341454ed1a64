"""The files that `tune` writes. They are checked first, and written before anything is printed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from cost_model.calibration import Measured, Run
from cost_model.workloads import AnyOperator
from tilewright.files import check_distinct, check_writable, is_stream
from tilewright.hardware.runs_file import add_runs, check_runs_output
from tilewright.hardware.tuning import MeasuredTrial, Tuning
from tilewright.linter import check_save, save_tiling
from tilewright.study_storage import journal_path


@dataclass(frozen=True)
class TuningOutputs:
    chip: str
    workload: AnyOperator
    study: str
    save: Path | None
    runs: Path | None
    force: bool

    def check(self) -> None:
        journal = journal_path(self.study)
        check_distinct({"--study": journal, "--save": self.save, "--runs": self.runs})
        if journal:
            check_writable(journal)
        if self.save:
            check_save(self.save, self.chip, self.workload, force=self.force)
        if self.runs:
            check_runs_output(self.runs, force=self.force)

    def write_progress(self, tuning: Tuning) -> None:
        """Write the outputs after each trial. A pipe is written only once, at the end."""
        if self.runs and not is_stream(self.runs):
            self._add_trials(self.runs, tuning)

    def write_result(self, tuning: Tuning, best: MeasuredTrial | None) -> None:
        if self.runs:
            self._add_trials(self.runs, tuning)
        if self.save and best:
            save_tiling(self.save, self.chip, self.workload, best.tiling, force=self.force)

    def _add_trials(self, path: Path, tuning: Tuning) -> None:
        if runs := [self._run(tuning.name, trial) for trial in tuning.finished() if trial.time_us]:
            add_runs(path, runs, force=self.force)

    def _run(self, study: str, trial: MeasuredTrial) -> Run:
        return Run(
            id=f"{study}-{trial.number}",
            group=study,
            chip=self.chip,
            workload=self.workload,
            tiling=trial.tiling,
            measured=Measured(time_us=trial.time_us),
        )
