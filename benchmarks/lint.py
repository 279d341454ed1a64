"""Lint of tiling files: `python -m benchmarks.lint`.

Times whole runs of the command, start-up included, on files of distinct entries.
"""

from __future__ import annotations

import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

from app.cli.lint_checkers import check_locally
from tilewright.linter.config import Config
from tilewright.linter.discovery import find_batches

ENTRIES_PER_FILE = 50
ADVISED_ENTRIES = 150


def _entry(rng: random.Random) -> dict[str, Any]:
    """One in ten is a matmul, and about one in ten cannot run."""
    rows, columns = rng.randint(64, 8192), 128 * rng.randint(1, 32)
    too_large = 16 if rng.random() < 0.1 else 1
    if rng.random() < 0.1:
        workload = {"op": "matmul", "m": rows, "n": columns, "k": 4096, "dtype": "float16"}
        blocking = {"base": [128 * too_large, 256, 64], "step_k": [4, 4], "l1_depth": [8, 8]}
        tiling = {"single_core": [512, 512, 4096], "cores": 24, **blocking}
        return {"workload": workload, "tiling": tiling}
    op = rng.choice(["add", "gelu", "copy", "softmax", "rms_norm"])
    return {
        "workload": {"op": op, "shape": [rows, columns], "dtype": "float16"},
        "tiling": {"tile": [too_large, columns], "cores": rng.choice([8, 40, 48]), "buffers": 2},
    }


def _write(folder: Path, count: int) -> Path:
    rng = random.Random(count)
    folder.mkdir()
    for index in range(0, count, ENTRIES_PER_FILE):
        entries = [_entry(rng) for _ in range(min(ENTRIES_PER_FILE, count - index))]
        document = {"version": 1, "chip": "910b2", "entries": entries}
        (folder / f"{index}.tiling.yaml").write_text(yaml.safe_dump(document))
    return folder


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _errors_only(folder: Path) -> tuple[float, float, str]:
    """CPU seconds, workers included; seconds on the clock; and the command's summary."""
    command = [Path(sys.executable).with_name("tilewright"), "lint", folder, "--select", "error"]
    cpu_s, wall_s = _children_cpu_s(), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 2:
        raise SystemExit(done.stderr)
    return _children_cpu_s() - cpu_s, time.perf_counter() - wall_s, done.stdout.splitlines()[-1]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        print("Errors only")
        for count in (1, 1000, 2000, 4000):
            cpu_s, wall_s, summary = _errors_only(_write(Path(scratch, str(count)), count))
            print(f"{count:>6} entries  {cpu_s:5.2f} s CPU  {wall_s:5.2f} s clock  {summary}")
        print(f"With speed advice, {ADVISED_ENTRIES} entries")
        [batch] = find_batches([_write(Path(scratch, "advice"), ADVISED_ENTRIES)], Config(), None)
        for workers, label in ((1, "one process"), (None, "every processor")):
            started_s = time.perf_counter()
            check_locally(batch, workers)
            print(f"{label:>16}  {time.perf_counter() - started_s:5.2f} s clock")


if __name__ == "__main__":
    main()
