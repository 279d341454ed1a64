"""The largest requests under a cap of 1 GB: `python -m benchmarks.memory [WORD...]`. Needs Linux.

One service with one worker gets each request whose name has one of the words, or else all. Each
process has the cap as a limit on its address space. Exits with status 1 on any 5xx, on an error
in the service's log (a batch hides its items' errors in a 200), or if the peaks of resident memory
of the two processes add up to more than the cap.
"""

from __future__ import annotations

import json
import re
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks.largest_requests import CASES, Case
from benchmarks.servers import Server, serving

CAP_BYTES = 10**9
_DEADLINE_S = 3600
"""So that every request runs to its end, and a slow machine measures the same memory."""
_RESET_PEAK = "5"
"""What /proc/PID/clear_refs takes to start a new peak of resident memory."""


class Outcome(NamedTuple):
    status: int
    size_bytes: int
    refusal: str


def _send(url: str, body: bytes) -> Outcome:
    method = "POST" if body else "GET"
    with httpx.stream(method, url, content=body, timeout=None, trust_env=False) as reply:
        if reply.is_success:
            return Outcome(reply.status_code, sum(map(len, reply.iter_bytes())), "")
        return Outcome(reply.status_code, len(reply.read()), reply.json()["detail"][0]["msg"])


def _folders(server: Server) -> list[Path]:
    pids = [server.process.pid, *(worker.pid for worker in server.workers())]
    return [Path("/proc", str(pid)) for pid in pids]


def _peak_bytes(folder: Path) -> int:
    return 1024 * sum(map(int, re.findall(r"VmHWM:\s*(\d+)", (folder / "status").read_text())))


def _logged_errors(server: Server) -> int:
    return server.log.read_text().count(" ERROR ")


def measure(server: Server, name: str, case: Case) -> bool:
    body = json.dumps(case.body(), ensure_ascii=False).encode() if case.body else b""
    errors_before = _logged_errors(server)
    for folder in _folders(server):
        (folder / "clear_refs").write_text(_RESET_PEAK)
    started_s = time.perf_counter()
    with ThreadPoolExecutor(case.clients) as pool:
        outcomes = list(pool.map(_send, [server.url + case.path] * case.clients, repeat(body)))
    peaks = [_peak_bytes(folder) for folder in _folders(server)]
    errors = _logged_errors(server) - errors_before
    statuses = dict(Counter(outcome.status for outcome in outcomes))
    print(
        f"{name:<34}{len(body) / 1e6:5.1f} MB in, "
        f"{max(outcome.size_bytes for outcome in outcomes) / 1e6:5.1f} MB out, "
        f"{time.perf_counter() - started_s:5.1f} s, "
        f"peak {' + '.join(f'{peak / 1e6:3.0f}' for peak in peaks)} MB, {errors} errors, "
        f"{statuses} {max(outcome.refusal for outcome in outcomes):.80}",
        flush=True,
    )
    return sum(peaks) <= CAP_BYTES and not errors and max(statuses) < 500


def main() -> None:
    words = sys.argv[1:] or [""]
    chosen = {name: case for name, case in CASES.items() if any(word in name for word in words)}
    print("Peaks are of resident memory: the serving process + its worker.")
    with serving("--deadline-s", _DEADLINE_S, cap_bytes=CAP_BYTES) as server:
        failed = [name for name, case in chosen.items() if not measure(server, name, case)]
    sys.exit(f"failed: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
