"""Pass a tiling to the user's command, and read the time that it measured. No shell is used."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import signal
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sized
from contextlib import suppress
from pathlib import Path
from typing import Any

from cost_model.errors import InputError
from cost_model.tiling import Tiling
from cost_model.workloads import AnyOperator
from tilewright.hardware.tuning import TrialFailedError
from tilewright.linter import save_tiling
from tilewright.profiling import main_kernel
from tilewright.signals import postponed_signals

_PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z_][a-z0-9_]*)\}")
_NUMBER = r"(\d+\.?\d*(?:e[-+]?\d+)?)"
_TIME = re.compile(rf"""\btime_us["']?\s*[=:]\s*{_NUMBER}(?!\w|[.,]\d)""", re.IGNORECASE)
_TAIL_BYTES = 2**16
_SHELL_WORDS = {"|", "||", "&&", ";", ">", ">>", "<", "2>&1"}
_CLAIM_SLACK_SECONDS = 30
_SIGNAL_CHECK_SECONDS = 0.1


class TrialCommand:
    def __init__(self, command: str, chip: str, workload: AnyOperator, timeout_s: float) -> None:
        self.chip, self.workload, self.timeout_s = chip, workload, timeout_s
        self.words = _words(command)
        keys = {"tiling", "tiling_file", "profile_dir", *workload.tiling_keys()}
        used = {key for word in self.words for key in _PLACEHOLDER.findall(word)}
        if unknown := sorted(used - keys):
            known = ", ".join(f"{{{key}}}" for key in sorted(keys))
            raise InputError("--run", f"{{{unknown[0]}}} is unknown; {workload.op} has {known}")
        if used <= {"profile_dir"}:
            self.words.append("{tiling_file}")
        self.reads_profile = "profile_dir" in used

    def measure_us(self, tiling: Tiling) -> float:
        """A signal that ends this process ends the command first."""
        with (
            postponed_signals() as signals,
            tempfile.TemporaryDirectory(prefix="tilewright-") as name,
        ):
            tiling_file, profile = Path(name, "trial.tiling.json"), Path(name, "profile")
            profile.mkdir(mode=0o700)
            save_tiling(tiling_file, self.chip, self.workload, tiling)
            values = {key: _as_argument(value) for key, value in tiling.model_dump().items()} | {
                "tiling": tiling.model_dump_json(),
                "tiling_file": str(tiling_file),
                "profile_dir": str(profile),
            }
            words = [_PLACEHOLDER.sub(lambda key: values.get(key[1], ""), w) for w in self.words]
            printed = self._run(words, Path(name), signals)
            time_us = _profiled_us(profile) if self.reads_profile else _printed_us(printed)
        if not 0 < time_us < 1e12:
            raise TrialFailedError(f"it reported a time of {time_us:g} us")
        return time_us

    def _run(self, words: list[str], folder: Path, signals: Sized) -> str:
        """Run the command in its own process group, so that a time-out also ends the processes that
        it started.
        """
        out, err = folder / "stdout", folder / "stderr"
        with out.open("wb") as stdout, err.open("wb") as stderr:
            process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, process_group=0
            )
        try:
            status = self._wait(process, signals)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if status:
            raise TrialFailedError(f"exit status {status}: {_last_line(_tail(err) or _tail(out))}")
        return _tail(out)

    def _wait(self, process: subprocess.Popen[bytes], signals: Sized) -> int:
        deadline = time.monotonic() + self.timeout_s
        while not signals:
            if (left_s := deadline - time.monotonic()) <= 0:
                raise TrialFailedError(f"timed out after {self.timeout_s:g} s")
            with suppress(subprocess.TimeoutExpired):
                return process.wait(min(left_s, _SIGNAL_CHECK_SECONDS))
        raise InterruptedError("the trial was stopped by a signal")

    def claim(self) -> dict[str, Any]:
        until = time.time() + self.timeout_s + _CLAIM_SLACK_SECONDS
        return {"host": socket.gethostname(), "pid": os.getpid(), "until": until}


def is_live(claim: dict[str, Any]) -> bool:
    """Whether the tuner that claimed a trial may still finish it."""
    if claim["host"] == socket.gethostname():
        try:
            os.getpgid(claim["pid"])
        except ProcessLookupError:
            return False
    return bool(time.time() < claim["until"])


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError("--run", f"cannot be split into arguments: {error}") from None
    if not words or not shutil.which(words[0]):
        raise InputError("--run", f"{next(iter(words), '')!r} is not a program that can be run")
    if operators := _SHELL_WORDS.intersection(words):
        raise InputError(
            "--run",
            f"has {min(operators)!r}, but the command does not run in a shell; put it in a script",
        )
    return words


def _as_argument(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return value if isinstance(value, str) else json.dumps(value)


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        return file.read().decode(errors="replace").strip()


def _last_line(text: str) -> str:
    return text.rpartition("\n")[2].strip()[:200]


def _printed_us(printed: str) -> float:
    if times := _TIME.findall(printed):
        return statistics.median(map(float, times))
    if bare := re.fullmatch(rf"{_NUMBER}\s*(us)?", _last_line(printed), re.IGNORECASE):
        return float(bare[1])
    raise TrialFailedError(f"it printed no time_us=NUMBER, and ended with {_last_line(printed)!r}")


def _profiled_us(folder: Path) -> float:
    try:
        return main_kernel(folder).time_us or 0.0
    except InputError as error:
        raise TrialFailedError(f"its profile {error.message}") from None
