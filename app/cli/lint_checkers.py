"""The two ways in which `lint` checks a batch: on this machine, or by asking a service."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

from app.cli.options import local_profiles
from app.process import keep_freed_memory
from tilewright.limits import MAX_BODY_BYTES
from tilewright.linter import (
    Batch,
    Check,
    LintReport,
    LintRequest,
    SourceFile,
    file_finding,
    is_tiling_file,
    lint_batch,
    merged,
)

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_WORKERS_S = 8.0
"""Workers take a second or two each to start, so less work than this is done without them."""
_CHUNK_S = 0.2
_REQUESTS_AT_ONCE = 4


def check_locally(batch: Batch, workers: int | None = None) -> LintReport:
    def in_parallel(check: Callable[[Item], Result], items: Sequence[Item]) -> Iterable[Result]:
        return _with_progress(_map(check, items, workers or _processors()), len(items))

    return lint_batch(batch, local_profiles(), in_parallel)


def checker(url: str | None, run_host: bool) -> Check:
    """An operator is always checked on this machine, because the service runs no code."""

    def check(batch: Batch) -> LintReport:
        if batch.operator:
            from tilewright.ranges import OperatorLinter

            return OperatorLinter(run_host, local_profiles(), progress=_each_with_progress)(batch)
        return check_remotely(batch, url) if url else check_locally(batch)

    return check


def _each_with_progress(items: Sequence[Item]) -> Iterable[Item]:
    return _with_progress(iter(items), len(items))


def check_remotely(batch: Batch, url: str) -> LintReport:
    """Each tiling file is a request of its own. All source goes in one, for its includes."""
    from app.client import Client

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
    with Client(url) as client, ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return merged(list(_with_progress(pool.map(ask, parts), len(parts))))


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _map(check: Callable[[Item], Result], items: Sequence[Item], workers: int) -> Iterator[Result]:
    """Work in this process, until the time per item shows that workers would be faster."""
    started_s = 0.0
    for done, item in enumerate(items, 1):
        yield check(item)
        # The first item pays for the imports, so the clock starts after it.
        started_s = started_s or time.process_time()
        each_s = (time.process_time() - started_s) / done
        if (
            workers > 1
            and each_s * done > _CHUNK_S
            and each_s * len(items[done:]) > _WORTH_WORKERS_S
        ):
            with ProcessPoolExecutor(workers, get_context("spawn"), keep_freed_memory) as pool:
                yield from pool.map(check, items[done:], chunksize=int(_CHUNK_S / each_s) + 1)
            return


def _with_progress(results: Iterator[Result], total: int) -> Iterable[Result]:
    """A hook or a CI job shows no bar, and does not wait for its import."""
    if total < 2 or not sys.stderr.isatty():
        return results
    from app.cli.tables import with_progress

    return with_progress(results, "Checking", total)
