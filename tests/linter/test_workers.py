"""Several processes give the report of one, and none of them outlives the command."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from app.cli import lint_progress
from app.cli.lint_progress import ShownProgress
from tests.marks import slow
from tilewright.tasks import Runner, Task, machine, pool, processors

ROOT = Path(__file__).parents[2]
WITH_WORKERS = """
import sys
from tilewright.tasks import pool, runner

runner._WORTH_WORKERS_S, runner._SHORT_TASK_S, runner._CHUNK_S = {"fork": 0, "spawn": 0}, 0, 1e-9
if sys.argv.pop(1) == "spawn":
    runner._safe_start_method = lambda: "spawn"
start = pool._start
pool._start = lambda *given: print(given[1], file=sys.stderr) or start(*given)

from app.cli.main import main
main()
"""


def started(*arguments):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": str(ROOT), "TILEWRIGHT_NO_CACHE": "0"},
        process_group=0,
    )


def stubborn(behaviour, method="fork"):
    return started(Path(__file__).with_name("stubborn_tasks.py"), behaviour, method)


def ended(process):
    """Every descendant holds the pipes, so this returns only when all of them have ended."""
    out, err = process.communicate(timeout=120)
    return process.returncode, out, err


@pytest.fixture
def repository(write, tmp_path):
    """Source, a tiling file with several entries, and an operator with saved cases."""
    for name in ("buffer-overflow-1", "wrong-unit-1"):
        shutil.copytree(ROOT / "tests/source_lint/cases" / name, f"source/{name}")
    shutil.copy(ROOT / "examples/tilings/faults.tiling.yaml", ".")
    shutil.copytree(ROOT / "examples/operators/scaled_add", "op")
    x = {"shape": [4096], "dtype": "float16"}
    data = {"length": 4096, "perCore": 2048, "tileLength": 2048, "alpha": 1.0}
    hosts = [
        {"tiling_key": 0, "block_dim": cores, "workspace_bytes": 0, "tiling_data": data}
        for cores in (1, 2, 3)
    ]
    cases = [{"inputs": [x, x], "outputs": [x], "host": host} for host in hosts]
    write("op/tilewright-ranges.yaml", f"version: 1\ncases: {json.dumps(cases)}")


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("fork", "."),
        slow("fork", "op"),
        slow("fork", "faults.tiling.yaml"),
        ("spawn", "op"),
        slow("spawn", "."),
    ],
)
def test_workers_give_the_report_of_one_process(cli, repository, monkeypatch, method, path):
    flags = ("lint", path, "--chip", "910b2", "--select", "error", "--format", "json")
    status, out, _ = cli(*flags)
    assert status == 1
    flags += ("--cache-dir", ".cache")
    assert ended(started("-c", WITH_WORKERS, method, *flags, "-j2")) == (1, out, f"{method}\n" * 2)
    monkeypatch.delenv("TILEWRIGHT_NO_CACHE")
    monkeypatch.delattr(Runner, "_outcome")  # The workers have stored everything.
    assert cli(*flags) == (1, out, "")


def test_workers_with_processors_to_spare_start_workers_of_their_own():
    status, out, _ = ended(stubborn("nests"))
    assert status == 0
    assert len({pid for pids in json.loads(out) for pid in pids}) == 4


def test_the_error_is_that_of_the_first_task():
    assert ended(stubborn("refuses")) == (1, "", "InputError: part 0: is refused\n")


def test_a_worker_that_dies_fails_the_run_and_names_its_work():
    status, _, err = ended(stubborn("dies"))
    assert status == 1
    assert err.startswith(
        "ChildProcessError: part 1 was not checked: its worker process was ended by signal 9"
    )


@pytest.mark.parametrize(
    ("method", "send", "number", "message"),
    [
        ("fork", os.killpg, signal.SIGINT, "KeyboardInterrupt: \n"),
        ("spawn", os.killpg, signal.SIGINT, "KeyboardInterrupt: \n"),
        ("fork", os.kill, signal.SIGKILL, ""),
    ],
)
def test_no_process_is_left_after_a_signal(method, send, number, message):
    process = stubborn("waits", method)
    assert [process.stdout.readline() for _ in range(2)] == ["waiting\n"] * 2
    send(process.pid, number)
    assert ended(process)[1:] == ("", message)


@dataclass
class OwnProcess(Task):
    name: str = "a part"
    seconds: float = 0.01

    def run(self, runner):
        return os.getpid()


def test_little_work_starts_no_worker():
    assert Runner(8).results([OwnProcess()] * 20) == [os.getpid()] * 20
    assert Runner(8).results([OwnProcess(seconds=100)]) == [os.getpid()]


def test_the_work_is_done_even_if_no_process_can_be_started(monkeypatch):
    def refuse(*_):
        raise BlockingIOError

    monkeypatch.setattr(pool, "_start", refuse)
    assert Runner(8).results([OwnProcess(seconds=100)] * 3) == [os.getpid()] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these limits")
@pytest.mark.parametrize(("quota", "count"), [("max 100000", 3), ("150000 100000", 2), ("?", 3)])
def test_affinity_and_quota_limit_the_processors(tmp_path, monkeypatch, quota, count):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 4, 5})
    assert processors() == count


def test_no_jobs_is_refused(cli):
    status, _, err = cli("lint", ".", "--jobs", "0")
    assert status == 2 and "--jobs" in err


def progress_over(seconds):
    progress = ShownProgress(iter(range(seconds + 1)).__next__)
    progress.expect(seconds)
    for _ in range(seconds):
        progress.advance(1)
    progress.close()


def test_a_log_gets_a_few_lines_and_only_from_a_long_run(capsys):
    progress_over(9)
    assert capsys.readouterr() == ("", "")
    progress_over(300)
    lines = [f"Checked {n} of 300 parts in {n} s.\n" for n in (10, 20, 40, 80, 160, 280)]
    assert capsys.readouterr() == ("", "".join(lines))


def test_a_terminal_gets_a_bar_that_is_erased(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    progress_over(3)
    out, err = capsys.readouterr()
    assert out == "" and "2/3" in err and err.endswith("\x1b[2K")


def test_progress_stays_out_of_the_report(cli, monkeypatch):
    flags = ("lint", ROOT / "examples/tilings", "--select", "error", "--format", "sarif")
    monkeypatch.setattr(lint_progress, "_LINE_AFTER_S", 0)
    status, out, err = cli(*flags)
    assert err == ""
    monkeypatch.delenv("TILEWRIGHT_NO_PROGRESS")
    shown = cli(*flags)
    assert shown[:2] == (status, out) and shown[2].startswith("Checked 1 of ")
