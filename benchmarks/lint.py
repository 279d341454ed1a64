"""The speed of the `lint` command: `python -m benchmarks.lint [PART...]`.

Each figure is for a whole process with its workers, start-up included. Without a PART, all run.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import repositories
from benchmarks.earlier import ROOT, checkout
from tilewright.tasks import processors

COMMAND = ("-c", "from app.cli.main import main; main()")
LINT = (*COMMAND, "lint", "--chip", "910b2")
KERNEL = ROOT / "tests/source_lint/cases/buffer-overflow-1/bad.cpp"
BASELINE = "import numpy, pydantic"
ONE_THREAD = "the same with one BLAS thread"
"""By default, numpy starts a thread for each processor. Our command turns that off."""
LIBRARIES = "import numpy, pydantic, typer\nclass A(pydantic.BaseModel): a: int"
REPOSITORIES: dict[str, Callable[[Path], Path]] = {
    "30 kernels of 1,000 lines": partial(repositories.kernels, count=30, lines=1000),
    "20 operators with 4 cases each": partial(repositories.operators, count=20, cases=4),
    "60 tilings": partial(repositories.tilings, count=60),
}


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mib: float
    """Of the largest process."""
    output: bytes


def run(arguments: Sequence[str | Path], folder: Path, tree: Path = ROOT, **more: str) -> Cost:
    """Run Python in `folder`, with the packages of `tree` and none of the user's settings."""
    ignored = ("TILEWRIGHT_", "PYTHONDONTWRITEBYTECODE")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ignored)}
    own = {"PYTHONPATH": str(tree), "OPENBLAS_NUM_THREADS": "1", "TILEWRIGHT_NO_PROGRESS": "1"}
    command, started_s = [sys.executable, *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, env=kept | own | more, stdout=subprocess.PIPE
    ) as job:
        output = job.stdout.read()
        _, status, usage = os.wait4(job.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1) or (COMMAND[1] in command and not output):
        raise SystemExit(f"This failed: {command}")
    wall_s = time.perf_counter() - started_s
    return Cost(usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1024, output)


def _against_baseline(
    scratch: Path, commands: Mapping[str, Callable[..., Cost]], rounds: int, **environment: str
) -> None:
    """The commands take turns, each time in an empty folder. The least time of each counts."""
    baseline = partial(run, ("-c", BASELINE))
    commands = {
        BASELINE: partial(baseline, OPENBLAS_NUM_THREADS=""),
        ONE_THREAD: baseline,
        **commands,
    }
    least_s = dict.fromkeys(commands, float("inf"))
    for _ in range(rounds):
        for name, command in commands.items():
            cost = command(Path(tempfile.mkdtemp(dir=scratch)), **environment)
            least_s[name] = min(least_s[name], cost.cpu_s)
    for name, cpu_s in least_s.items():
        plain, strict = (cpu_s / least_s[each] for each in (BASELINE, ONE_THREAD))
        print(f"{name:<44} {cpu_s:5.2f} s CPU, {plain:5.2f} and {strict:5.2f} times the first two")


def start_up(scratch: Path, rounds: int = 8, **environment: str) -> None:
    """One kernel of 43 lines, with an empty cache."""
    with checkout() as release:
        commands = {
            "that, with typer and one pydantic model": partial(run, ("-c", LIBRARIES)),
            "lint, release 0.1.0": partial(run, (*LINT, KERNEL), tree=release),
            "lint": partial(run, (*LINT, KERNEL)),
            "lint, cached": partial(run, (*LINT, KERNEL, "--cache-dir", scratch / "cache")),
        }
        _against_baseline(scratch, commands, rounds, **environment)


def no_bytecode(scratch: Path) -> None:
    """The same, when no Python module has a .pyc file."""
    start_up(scratch, 3, PYTHONDONTWRITEBYTECODE="1", PYTHONPYCACHEPREFIX=str(scratch / "none"))


def commands(scratch: Path) -> None:
    """The start-up of the other commands, each with a small task."""
    operator = repositories.operators(scratch / "one", 1, 1) / "op0"
    inspect = (*COMMAND, "inspect", operator, "--cases", operator / "cases.jsonl")
    recommend = (*COMMAND, "recommend", "add", "--shape", "64,64", "--dtype", "float16")
    with checkout() as release:
        runs = {
            "--help, release 0.1.0": partial(run, (*COMMAND, "--help"), tree=release),
            "--help": partial(run, (*COMMAND, "--help")),
            "recommend, release 0.1.0": partial(run, recommend, tree=release),
            "recommend": partial(run, recommend),
            "inspect": partial(run, inspect),
        }
        _against_baseline(scratch, runs, 5, TILEWRIGHT_CHIP="910b2")


def _same(first: Cost, second: Cost) -> None:
    if first.output != second.output:
        raise SystemExit("The two reports differ.")


def cores(scratch: Path) -> None:
    """One process against one for each processor, without the cache."""
    single = {"1 operator with 40 cases": partial(repositories.operators, count=1, cases=40)}
    for index, (name, make) in enumerate((REPOSITORIES | single).items()):
        command = (*LINT, ".", "--no-cache", "--format", "json")
        folder = make(scratch / str(index))
        one, every = run((*command, "--jobs", "1"), folder), run(command, folder)
        _same(one, every)
        print(
            f"{name:<32} {one.wall_s:5.1f} s, and {every.wall_s:5.1f} s on {processors()} "
            f"processors: {one.wall_s / every.wall_s:.2f} times as fast, "
            f"for {every.cpu_s / one.cpu_s:.2f} times the CPU"
        )


def _twice(name: str, folder: Path, *flags: str) -> None:
    command = (*LINT, ".", "--cache-dir", ".cache", *flags)
    first = run(command, folder)
    second = min(run(command, folder) for _ in range(3))
    _same(first, second)
    print(
        f"{name:<32} {first.cpu_s:5.1f} s CPU, then {second.cpu_s:4.2f} s: "
        f"{second.cpu_s / first.cpu_s:.3f} of the first run"
    )


def cache(scratch: Path) -> None:
    """The second run over an unchanged repository."""
    for index, (name, make) in enumerate(REPOSITORIES.items()):
        _twice(name, make(scratch / str(index)))


def cache_host(scratch: Path) -> None:
    """The same with --run-host. The first run also compiles the host code."""
    folder = shutil.copytree(repositories.EXAMPLES, scratch / "operators")
    _twice("the 3 example operators", folder, "--run-host")


def growth(scratch: Path) -> None:
    """Ten times the work, in one process and with an empty cache. Start-up is subtracted."""
    sizes = {
        "operators": (5, lambda folder, n: repositories.operators(folder, n, 2)),
        "cases": (10, lambda folder, n: repositories.operators(folder, 1, n)),
        "lines": (2000, lambda folder, n: repositories.kernels(folder, 1, n)),
    }
    for name, (usual, make) in sizes.items():
        counts = (max(1, usual // 100), usual, 10 * usual)
        least, small, large = (
            run((*LINT, ".", "--jobs", "1"), make(scratch / f"{name}{n}", n)) for n in counts
        )
        work = (counts[2] - counts[0]) / (counts[1] - counts[0])
        time_ratio = (large.cpu_s - least.cpu_s) / (small.cpu_s - least.cpu_s)
        print(
            f"{usual} to {10 * usual} {name}: {small.cpu_s:.1f} to {large.cpu_s:.1f} s CPU, "
            f"{small.peak_mib:.0f} to {large.peak_mib:.0f} MiB. Beyond a run with {counts[0]}, "
            f"{work:.1f} times the work takes {time_ratio:.1f} times the CPU"
        )


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (start_up, no_bytecode, commands, cores, cache, cache_host, growth)
}


def main() -> None:
    names = sys.argv[1:] or list(PARTS)
    if not set(names) <= set(PARTS):
        raise SystemExit(f"The parts are: {', '.join(PARTS)}")
    for name in names:
        print(f"\n{name}: {PARTS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))


if __name__ == "__main__":
    main()
