"""The system's C++ compiler: find it, call it, and read the first cause from its output."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tilewright.host.errors import HostBuildError

TIMEOUT_S = 600
FLAGS = (
    "-std=c++17",
    "-O0",
    "-g",
    "-w",
    "-pipe",
    "-fpermissive",
    "-Wno-narrowing",
    "-fno-pie",
    "-fsanitize=integer-divide-by-zero",
    "-fdiagnostics-color=never",
)
LINK_FLAGS = (
    "-no-pie",
    "-pthread",
    "-Wl,--allow-multiple-definition",
    "-Wl,--no-demangle",
    "-Wl,-z,now",
    "-Wl,--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release",
)

_WITHOUT_COMPILER = "or give cases that already have `host`"
_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", re.MULTILINE)
_OWN_PLACE = re.compile(r"^(?:In file included from | +from )?([^/\s][^:\n]*):(\d+)[:,]", re.M)
_MISSING = re.compile(r"(.+): No such file or directory|'(.+)' file not found")


@dataclass(frozen=True)
class Cause:
    """The first error in a compiler's output."""

    text: str
    path: str | None = None
    line: int | None = None

    @property
    def missing_header(self) -> str | None:
        match = _MISSING.fullmatch(self.text) if self.path else None
        return match and (match[1] or match[2])

    def __str__(self) -> str:
        text = (
            f"the header {self.missing_header} was not found" if self.missing_header else self.text
        )
        return f"{self.path}:{self.line}: {text}" if self.path else text


def first_cause(output: str) -> Cause:
    """Find the first error.

    An error in a system header gets the position of the user's line that led to it.
    """
    error = _ERROR.search(output)
    if not error:
        lines = output.strip().splitlines() or ["the compiler failed and printed nothing"]
        return Cause(lines[0][:300])
    path, line = error[1], error[2]
    if Path(path).is_absolute():
        own = _OWN_PLACE.search(output, error.end(), error.end() + 2000) or _OWN_PLACE.search(
            output
        )
        path, line = own.groups() if own else (path, line)
    return Cause(error[3][:300], os.path.normpath(path), int(line))


class Compiler:
    def __init__(self) -> None:
        if sys.platform != "linux":
            raise HostBuildError(f"host code runs only on Linux; use WSL, {_WITHOUT_COMPILER}")
        self.words = _find_command()
        self.calls = 0
        status = Path(self.words[0]).stat()
        self.identity = (self.words, status.st_size, status.st_mtime_ns, FLAGS, LINK_FLAGS)

    def run(self, arguments: Sequence[str | Path], folder: Path) -> str | None:
        """Run the compiler. Return None if it succeeded, and otherwise its output."""
        self.calls += 1
        try:
            process = subprocess.Popen(
                [*self.words, *arguments],
                cwd=folder,
                env=os.environ | {"LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                process_group=0,
            )
        except OSError as error:
            raise HostBuildError(
                f"{self.words[0]} cannot be run: {error.strerror}. Set CXX to g++ or clang++"
            ) from None
        with process:
            try:
                output, _ = process.communicate(timeout=TIMEOUT_S)
            except subprocess.TimeoutExpired:
                raise HostBuildError(f"the compiler did not finish in {TIMEOUT_S} s") from None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        return output.decode(errors="replace") if process.returncode else None


class IdleCompiler(Compiler):
    """A build with it succeeds only if everything is in the cache."""

    def run(self, arguments: Sequence[str | Path], folder: Path) -> str | None:
        raise HostBuildError("the host code has not been built")


def _find_command() -> list[str]:
    if chosen := os.environ.get("CXX", "").strip():
        try:
            name, *options = [chosen] if shutil.which(chosen) else shlex.split(chosen)
        except ValueError:
            name, options = chosen, []
        if not (program := shutil.which(name)):
            raise HostBuildError(
                f"CXX is {chosen!r}, which is not a program. Set CXX to a C++ compiler such as "
                f"g++ or clang++, {_WITHOUT_COMPILER}"
            )
        return [str(Path(program).absolute()), *options]
    if not (program := shutil.which("g++") or shutil.which("clang++")):
        raise HostBuildError(
            f"no C++ compiler was found. Install g++ or clang++, or set CXX, {_WITHOUT_COMPILER}"
        )
    return [str(Path(program).absolute())]
