"""Read the source of the user's own operators, for the runs that measured them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from cost_model.calibration import SourceRun
from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.pricing import Summary
from tilewright.cases import Case
from tilewright.hardware.runs_file import OperatorRun
from tilewright.host import build_host
from tilewright.inspection import Inspector, Signature, read_operator
from tilewright.timing import NoEstimateError


class OperatorSummaries:
    """Each operator is read and built once. With `run_host`, its host code is compiled and run.

    A case that has `host` keeps it, because that is what was decided when the run was measured.
    """

    def __init__(self, chip: Chip, runs: Sequence[object], *, run_host: bool) -> None:
        self._chip = chip
        self._files = cache(lambda path: read_operator(Path(path)))
        self._host = cache(lambda folder: build_host(folder, chip))
        self._inspectors: dict[tuple[str, str, bool], Inspector] = {}
        for run in runs:
            if isinstance(run, OperatorRun) and self._needs_host(run):
                if not run_host:
                    advice = "add --run-host, which compiles and runs the code in op_host"
                    raise InputError(run.place, f"has a case with no `host`; {advice}")
                self._host(self._files(run.path).folder)

    def __call__(self, run: SourceRun) -> Summary:
        """Raises InputError if the run's kernel has no estimate."""
        assert isinstance(run, OperatorRun)
        files, case, signature = self._files(run.path), run.case or Case(), None
        if self._needs_host(run):
            host = self._host(files.folder)
            [case] = host.run([case])
            signature = Signature.of(host.definition) if host.definition else None
        key = run.path, repr(run.values), signature is None
        if key not in self._inspectors:
            self._inspectors[key] = Inspector(
                self._chip,
                files.files,
                run.values,
                folder=files.folder.as_posix(),
                signature=signature,
            )
        try:
            return self._inspectors[key].summary(case)
        except NoEstimateError as error:
            raise InputError("estimate", str(error)) from None

    def _needs_host(self, run: OperatorRun) -> bool:
        has_host = self._files(run.path).has_host
        return has_host and (run.case.host is None if run.case else not run.values)
