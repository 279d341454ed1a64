"""Start `tilewright serve` on a free loopback port, for benchmarks and tests."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

_START_S = 60


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def workers(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children()

    def resident_mb(self) -> list[float]:
        """Of the serving process, then of each worker."""
        family = [psutil.Process(self.process.pid), *self.workers()]
        return [each.memory_info().rss / 1e6 for each in family]


@contextmanager
def serving(*flags: object, cap_bytes: int | None = None, **variables: str) -> Iterator[Server]:
    """A service that is ready. The caller's own TILEWRIGHT_* variables do not reach it.

    `cap_bytes` limits the address space of each of its processes, as `ulimit -v` does.
    """
    command = [sys.executable, "-c", "from app.cli.main import main; main()", "serve", "--port=0"]
    if cap_bytes:
        command = ["prlimit", f"--as={cap_bytes}", *command]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("TILEWRIGHT_")}
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "log").open("wb") as log:
        process = subprocess.Popen(
            [*command, *map(str, flags)], stderr=log, env=inherited | variables, process_group=0
        )
        try:
            server = Server(_announced_url(process, Path(log.name)), process, Path(log.name))
            httpx.get(f"{server.url}/healthz", timeout=_START_S, trust_env=False).raise_for_status()
            yield server
        finally:
            process.terminate()
            process.wait()


def _announced_url(process: subprocess.Popen[bytes], log: Path) -> str:
    give_up_s = time.monotonic() + _START_S
    while process.poll() is None and time.monotonic() < give_up_s:
        if found := re.search(r"Serving on http://[\d.]+:(\d+)", log.read_text()):
            return f"http://127.0.0.1:{found[1]}"
        time.sleep(0.05)
    raise RuntimeError(f"the service did not start:\n{log.read_text()}")
