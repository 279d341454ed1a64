"""Every command that writes: aimed at a foreign file, and stopped in the middle of a write."""

import io
import multiprocessing
import os
import resource
import shlex
import shutil
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import typer
from matplotlib.figure import Figure

from app.cli.main import build, main
from tests.marks import require, slow
from tilewright.files import DRAFT_PATTERN
from tilewright.hardware.runs_file import read_runs
from tilewright.hardware.suite import FAMILIES

RELEASED = Path(__file__).parents[1] / "compatibility/releases/0.1.0/files"
OPERATOR = Path(__file__).parents[2] / "examples/operators/row_scale"
KERNEL = Path(__file__).parents[1] / "optimizer/twice.cpp"
ADD = "add --shape 65536 --dtype half --chip 910b2"
TUNE = f"tune {ADD} --run 'sh -c \"echo 5\"' --trials 1"
BROKEN = """\
version: 1
chip: 910b2
workload: {op: add, shape: [8192, 8192], dtype: float16}
tiling: {tile: [1, 8192], cores: 64}
"""


class Writer(NamedTuple):
    command: str
    output: str
    foreign: str = "#define MINE 1\n"


WRITERS = {
    "baseline": Writer(
        "lint a.tiling.yaml --select error --write-baseline out/a.tiling.yaml",
        "out/a.tiling.yaml",
        BROKEN,
    ),
    "table": Writer(
        "table add --shape 1..64 --dtype half --chip 910b2 --samples 2 --out out/a.h", "out/a.h"
    ),
    "generate": Writer(f"generate {ADD} --out out", "out/main.cpp"),
    "calibrate": Writer(
        f"calibrate '{RELEASED}/runs.jsonl' --chip 910b2 --out out/tilewright.toml",
        "out/tilewright.toml",
        'version = 1\nchip = "910b2"\n',
    ),
    "capability": Writer("capability --chip 910b2 --plots out", "out/roofline.png"),
    "bench": Writer("bench out --chip 910b2 --only pipeline", "out/run.sh"),
    "collect": Writer("bench out --collect", "out/runs.jsonl", '{"loss": 0.5}\n'),
    "save": Writer(f"recommend {ADD} --save out/a.tiling.yaml", "out/a.tiling.yaml", "a: 1\n"),
    "cases": Writer(
        f"inspect '{OPERATOR}' --chip 910b2 --cases refused.jsonl --save out/cases.jsonl",
        "out/cases.jsonl",
        '{"inputs": []}\n',
    ),
    "trace": Writer(
        f"inspect '{KERNEL}' --chip 910b2 --value blockDim=8 --trace out/trace.json",
        "out/trace.json",
        '{"traceEvents": []}\n',
    ),
    "ranges": Writer(
        f"ranges '{OPERATOR}' --chip 910b2 --run-host --out out/tilewright-ranges.yaml",
        "out/tilewright-ranges.yaml",
        "a: 1\n",
    ),
    "diff": Writer(
        f"optimize '{KERNEL}' --chip 910b2 --value blockDim=8 --vary TILE_LENGTH=4096 --out out/a",
        "out/a",
    ),
    "best": Writer(f"{TUNE} --save out/a.tiling.json", "out/a.tiling.json", '{"a": 1}\n'),
    "runs": Writer(f"{TUNE} --runs out/runs.jsonl", "out/runs.jsonl", '{"loss": 0.5}\n'),
}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "tilewright.hardware.capability.FAMILIES", {"pipeline": FAMILIES["pipeline"]}
    )
    Path("a.tiling.yaml").write_text(BROKEN)
    Path("refused.jsonl").write_text('{"host": {"refused": "it has no input"}}')
    Path("out").mkdir()


@pytest.fixture
def run(cli):
    return lambda command, *flags: cli(*shlex.split(command), *flags)


@pytest.fixture(params=[slow(name) if name == "capability" else name for name in WRITERS])
def writer(request, run):
    if request.param == "ranges":
        require("g++")
    if request.param == "collect":
        run(WRITERS["bench"].command)
        measure("pipeline-000", 5)
    return WRITERS[request.param]


def measure(name, time_us):
    results = Path("out/results", name)
    (results / "profile").mkdir(parents=True, exist_ok=True)
    (results / "profile/op_summary_1.csv").write_text(f"Name,Duration(us)\nk,{time_us}\n")
    (results / "done").touch()


def contents():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def stopped(command, stop):
    """Runs the command in a child, which calls `stop` when it opens a file in `out` to write."""

    def on_event(event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if is_write and Path("out").resolve() in Path(str(arguments[0])).resolve().parents:
            stop()

    def child():
        sys.addaudithook(on_event)
        main(shlex.split(command))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    return process.exitcode


def fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))


def kill_in_mid_write():
    """The system writes 20 bytes, and then kills the process."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    fill_disk()


def test_every_command_with_force_is_listed():
    commands = typer.main.get_command(build()).commands
    forced = {name for name, each in commands.items() if "force" in [p.name for p in each.params]}
    assert forced == {writer.command.split()[0] for writer in WRITERS.values()}


def test_a_foreign_file_is_replaced_only_with_force(run, writer):
    output = Path(writer.output)
    output.write_text(writer.foreign)
    before = contents()
    status, _, err = run(writer.command)
    assert (status, "--force" in err, contents()) == (2, True, before)
    assert not Path("tilewright-study.log").exists(), "no work was started"

    output.chmod(0o444)
    status, _, err = run(writer.command, "--force")
    assert (status, "read-only" in err, contents()) == (2, True, before)

    output.chmod(0o640)
    status, _, err = run(writer.command, "--force")
    assert status == 0, err
    assert output.read_bytes() != before[output]
    assert output.stat().st_mode & 0o777 == 0o640
    always_needs_force = writer in (WRITERS["bench"], WRITERS["ranges"])
    assert run(writer.command)[0] == (2 if always_needs_force else 0)


def test_a_full_disk_or_a_kill_in_mid_write_loses_nothing(writer):
    Path(writer.output).write_text(writer.foreign)
    assert_survives(f"{writer.command} --force")


def test_a_full_disk_or_a_kill_during_a_fix_loses_nothing():
    shutil.copy("a.tiling.yaml", "out")
    assert_survives("lint out --select error --fix")


def test_a_full_disk_or_a_kill_while_constants_are_applied_loses_nothing(capsys):
    shutil.copy(KERNEL, "out")
    assert_survives(
        "optimize out --chip 910b2 --value blockDim=8 --vary TILE_LENGTH=4096 --apply -q"
    )


def assert_survives(command):
    before = contents()
    assert stopped(command, fill_disk) == 2
    assert contents() == before
    assert stopped(command, kill_in_mid_write) == -signal.SIGXFSZ
    after = contents()
    [draft] = after.keys() - before.keys()
    assert (draft.match(DRAFT_PATTERN), len(after.pop(draft)), after) == (True, 20, before)


def test_a_kill_in_the_middle_of_a_journal_record_loses_no_trial(run):
    command = f"{TUNE} --study out/log"
    assert run(command)[0] == 0
    size = Path("out/log").stat().st_size + 20

    def kill_in_the_next_record():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    assert stopped(command, kill_in_the_next_record) == -signal.SIGXFSZ
    assert Path("out/log").stat().st_size == size
    Path("out/log.lock").unlink()  # Or the next start waits five seconds for it.
    assert "2 trials, 1 of them from an earlier run" in run(command, "--trials", "2")[1]


def test_sigterm_waits_for_the_whole_project(run):
    command = WRITERS["generate"].command
    assert stopped(command, lambda: signal.raise_signal(signal.SIGTERM)) == -signal.SIGTERM
    after_signal = contents()
    shutil.rmtree("out")
    run(command)
    assert after_signal == contents()


def test_a_killed_bench_can_be_run_again(run):
    assert stopped(WRITERS["bench"].command, kill_in_mid_write) == -signal.SIGXFSZ
    assert run(WRITERS["bench"].command)[0] == 0


def test_collect_updates_its_own_runs_and_keeps_others(run):
    run(WRITERS["bench"].command)
    shutil.copy(RELEASED / "runs.jsonl", "out")
    for time_us in (8, 9):
        measure("pipeline-000", time_us)
        assert run(WRITERS["collect"].command)[0] == 0
    runs = read_runs(Path("out/runs.jsonl"))
    assert [(r.id, r.measured.time_us) for r in runs] == [("made-up", 5), ("pipeline-000", 9)]
    assert "has results" in run(WRITERS["bench"].command, "--force")[2]


def test_outputs_of_the_first_release_need_no_force(run):
    png = io.BytesIO()
    Figure(figsize=(11, 5)).savefig(png, dpi=130)
    released = {
        "baseline": (RELEASED / "baseline.json").read_bytes(),
        "table": b"// From a shape to a tiling, for host code. Written by `tilewright table`.",
        "calibrate": b'version = 1\nbase = "ascend910b2"\n\n[origin]\nruns = 1\n',
        "capability": png.getvalue(),
    }
    for name, data in released.items():
        Path(WRITERS[name].output).write_bytes(data)
        assert run(WRITERS[name].command)[0] == 0
