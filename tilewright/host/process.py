"""Run a built program in a child process, under limits. This is not a sandbox."""

from __future__ import annotations

import json
import os
import selectors
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cost_model.errors import InputError
from tilewright.host.errors import HostBuildError

Reply = dict[str, Any]
"""One line that the driver wrote."""

_MIN_MEMORY_BYTES = 64 * 2**20


@dataclass(frozen=True)
class HostLimits:
    case_seconds: float = 2.0
    """CPU time for one case."""
    memory_bytes: int = 2 * 2**30
    """Address space of the child process."""

    def __post_init__(self) -> None:
        if not 0.001 <= self.case_seconds <= 3600:
            raise InputError("case_seconds", f"is {self.case_seconds}; give 0.001 to 3600")
        if self.memory_bytes < _MIN_MEMORY_BYTES:
            raise InputError(
                "memory_bytes", f"is {self.memory_bytes}; the minimum is {_MIN_MEMORY_BYTES}"
            )


@dataclass(frozen=True)
class Process:
    program: Path
    settings: Mapping[str, int | str]
    limits: HostLimits

    def describe(self) -> Reply:
        replies, ending = self._start(None)
        return replies[0] if replies else ending

    def run(self, lines: Sequence[str]) -> list[Reply]:
        """Return one reply for each line.

        The driver normally survives a fault. If it does not, it is started again.
        """
        replies: list[Reply] = []
        while len(replies) < len(lines):
            more, ending = self._start(lines[len(replies) :])
            replies += [*more, ending]
        return replies[: len(lines)]

    def _start(self, lines: Sequence[str] | None) -> tuple[list[Reply], Reply]:
        """The replies, and the fault of the next case if there is one without a reply."""
        settings = {**self.settings, **vars(self.limits)}
        with tempfile.TemporaryDirectory(prefix="tilewright-", ignore_cleanup_errors=True) as name:
            files = [Path(name, "settings")]
            files[0].write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
            if lines is not None:
                files.append(Path(name, "cases"))
                files[1].write_text("".join(f"{line}\n" for line in lines))
            text, stalled = self._read(files, Path(name), 1 if lines is None else len(lines))
        replies = []
        with suppress(ValueError):
            for line in text.split("\n"):
                replies.append(json.loads(line))
        hang = {"fault": "hang", "seconds": self.limits.case_seconds}
        return replies, hang if stalled else {"fault": "ended"}

    def _read(self, files: list[Path], folder: Path, count: int) -> tuple[str, bool]:
        # This is longer than the driver's own timers. It matters only if the host code disables
        # those.
        patience_s = 6 * self.limits.case_seconds + 5
        reading, writing = os.pipe()
        with open(reading, "rb", buffering=0) as pipe, selectors.DefaultSelector() as selector:  # noqa: PTH123
            try:
                process = self._spawn(files, folder, writing)
            finally:
                os.close(writing)
            selector.register(pipe, selectors.EVENT_READ)
            chunks: list[bytes] = []
            try:
                while count > 0:
                    if not selector.select(patience_s):
                        return b"".join(chunks).decode(errors="replace"), True
                    if not (chunk := pipe.read(2**20)):
                        break
                    chunks.append(chunk)
                    count -= chunk.count(b"\n")
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        return b"".join(chunks).decode(errors="replace"), False

    def _spawn(self, files: list[Path], folder: Path, descriptor: int) -> subprocess.Popen[bytes]:
        with (folder / "printed").open("w+b") as printed:
            try:
                return subprocess.Popen(
                    [self.program, str(descriptor), *files],
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=printed,
                    stderr=printed,
                    pass_fds=[descriptor],
                    process_group=0,
                )
            except OSError as error:
                raise HostBuildError(
                    f"{self.program} cannot be run: {error.strerror}. Check that CXX builds for "
                    "this machine, or set TILEWRIGHT_CACHE_DIR to a folder from which programs "
                    "can be run"
                ) from None
