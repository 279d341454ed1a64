"""The two ways in which `lint` checks a batch: on this machine, or by asking a service."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from app.cli.lint_progress import ShownProgress
from app.cli.options import local_profiles
from cost_model.chips import Chip
from tilewright.inputs import SourceFile
from tilewright.limits import MAX_BODY_BYTES
from tilewright.linter import (
    Batch,
    LintReport,
    Plan,
    file_finding,
    is_tiling_file,
    merged,
    plan_batch,
    plan_of,
    reports_of,
    tasks_of,
)
from tilewright.tasks import Progress, ResultCache, Runner, processors

_REQUESTS_AT_ONCE = 4


@dataclass
class Checker:
    """An operator is always checked on this machine, because the service runs no code."""

    url: str | None = None
    run_host: bool = False
    jobs: int | None = None
    """By default, one for each processor."""
    use_cache: bool = True
    cache_dir: Path | None = None
    show_progress: bool = True

    def __post_init__(self) -> None:
        self._cache = ResultCache(self.cache_dir) if self.use_cache else None

    def __call__(self, batch: Batch) -> LintReport:
        return self.check_all([batch])[0]

    def check_all(self, batches: Sequence[Batch]) -> list[LintReport]:
        """The work of all batches is shared between the same workers."""
        is_local = not self.url or any(batch.operator for batch in batches)
        profiles = local_profiles() if is_local else ()
        with closing(ShownProgress() if self.show_progress else Progress()) as progress:
            runner = Runner(self.jobs or processors(), self._cache, progress)
            plans = [self._plan(batch, profiles, progress) for batch in batches]
            try:
                return reports_of(plans, runner.results(tasks_of(plans)))
            finally:
                if self._cache:
                    self._cache.prune()

    def _plan(self, batch: Batch, profiles: tuple[Chip, ...], progress: Progress) -> Plan:
        if batch.operator:
            from tilewright.ranges import OperatorTask

            return plan_of(OperatorTask(batch, self.run_host, profiles, self.cache_dir))
        if url := self.url:
            return Plan([], lambda _: check_remotely(batch, url, progress))
        return plan_batch(batch, profiles)


def check_remotely(batch: Batch, url: str, progress: Progress) -> LintReport:
    """Each tiling file is a request of its own. All source goes in one, for its includes."""
    from concurrent.futures import ThreadPoolExecutor

    from app.client import Client
    from tilewright.linter import LintRequest

    selection = batch.config.selection

    def ask(files: tuple[SourceFile, ...]) -> LintReport:
        request = LintRequest(
            chip=batch.config.chip,
            files=files,
            values=batch.config.values,
            select=selection.select,
            ignore=selection.ignore,
            min_saving_percent=selection.min_saving_percent,
        )
        if len(files) == 1 and (size := len(request.model_dump_json().encode())) > MAX_BODY_BYTES:
            message = f"was not checked: its request has {size} B; the limit is {MAX_BODY_BYTES}"
            return LintReport(findings=(file_finding(Path(files[0].path), message),))
        return client.post("/v1/lint", request, LintReport)

    sources = tuple(file for file in batch.files if not is_tiling_file(file.path))
    parts = [sources] * bool(sources) + [(f,) for f in batch.files if is_tiling_file(f.path)]
    reports = []
    progress.expect(len(parts))
    LintReport.model_rebuild()  # Before the threads start, so that only one builds its validator.
    with Client(url) as client, ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        for report in pool.map(ask, parts):
            reports.append(report)
            progress.advance(1)
    return merged(reports)
