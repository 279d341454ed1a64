"""The progress of a long lint, on standard error: a bar in a terminal, and a few lines in a log."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from tilewright.tasks import Progress

if TYPE_CHECKING:
    import rich.progress

_BAR_AFTER_S, _BAR_EVERY_S = 1.0, 0.1
_LINE_AFTER_S, _LONGEST_SILENCE_S = 10.0, 120.0


class ShownProgress(Progress):
    """Nothing is shown, or imported, in a short run. It has no thread, so workers can be forked."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._started_s = clock, clock()
        self._has_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._next_s = _BAR_AFTER_S if self._has_terminal else _LINE_AFTER_S
        self._done = self._total = 0
        self._bar: rich.progress.Progress | None = None

    def expect(self, count: int) -> None:
        self._total += count

    def advance(self, count: int) -> None:
        self._done += count
        elapsed_s = self._clock() - self._started_s
        if elapsed_s < self._next_s:
            return
        if self._has_terminal:
            self._next_s = elapsed_s + _BAR_EVERY_S
            self._draw_bar()
        else:
            self._next_s = elapsed_s + min(elapsed_s, _LONGEST_SILENCE_S)
            line = f"Checked {self._done} of {self._total} parts in {elapsed_s:.0f} s."
            print(line, file=sys.stderr, flush=True)

    def close(self) -> None:
        """The bar is erased, so that the report starts on a clean line."""
        if self._bar:
            self._bar.stop()
        self._bar = None

    def _draw_bar(self) -> None:
        if not self._bar:
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                "Checking",
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task("", total=self._total, completed=self._done)
            self._bar.start()
        task = self._bar.task_ids[0]
        self._bar.update(task, total=self._total, completed=self._done, refresh=True)
