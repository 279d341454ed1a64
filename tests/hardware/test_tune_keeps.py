"""`tune` keeps its measurements, however it ends."""

import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import optuna
import pytest

from cost_model.errors import InputError
from tests.hardware.test_tune import TUNE, script, study
from tests.marks import slow
from tilewright.hardware.runs_file import read_runs

PROGRAM = (sys.executable, "-c", "from app.cli.main import main; main()")
OUTPUTS = ("--runs", "runs.jsonl", "--save", "best.tiling.yaml")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.chdir(tmp_path)


def times_us(name="runs.jsonl"):
    return [run.measured.time_us for run in read_runs(Path(name))]


def measure(tuning, trials, time_us):
    list(tuning.run(lambda tiling: time_us, trials))
    return [trial.time_us for trial in tuning.finished()]


@pytest.mark.parametrize(
    ("cut", "added", "kept"),
    [
        (1, b"", 2),
        (20, b"", 1),
        (20, b"\n", 1),
        (0, b"\0" * 50, 2),
        (0, b'{"op_code":4,"wor{"op_code":0,"worker_id":"a"}\n{"op_', 2),
    ],
)
def test_a_torn_journal_resumes(cut, added, kept):
    measure(study("log"), 2, 5.0)
    data = Path("log").read_bytes()
    Path("log").write_bytes(data[: len(data) - cut] + added)
    assert measure(study("log"), 3, 7.0) == [5.0] * kept + [7.0] * (3 - kept)
    plain = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend("log"))
    assert len(optuna.load_study(study_name=None, storage=plain).trials) >= 3


def test_a_line_torn_by_another_card_costs_this_one_nothing():
    def while_the_other_is_killed(tiling):
        with Path("log").open("ab") as journal:
            journal.write(b'{"op_code":4,"wor')
        return 5.0

    list(study("log").run(while_the_other_is_killed, 2))
    assert [trial.time_us for trial in study("log").finished()] == [5.0, 5.0]


def test_other_damage_is_named_and_left_alone():
    measure(study("log"), 1, 5.0)
    damaged = Path("log").read_bytes().replace(b"\n", b"\nnotes\n", 1)
    Path("log").write_bytes(damaged)
    with pytest.raises(InputError, match="line 2 of log is damaged"):
        study("log")
    assert Path("log").read_bytes() == damaged


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("postgresql:///studies", r"pip install \W?psycopg"),
        ("postgresql+psycopg2:///studies", "pip install psycopg2-binary"),
        ("postgres:///studies", "postgresql://"),
    ],
)
def test_the_missing_driver_is_named(monkeypatch, url, words):
    for driver in ("psycopg", "psycopg2"):
        monkeypatch.setitem(sys.modules, driver, None)
    with pytest.raises(InputError, match=words):
        study(url)


def test_the_files_are_written_when_nobody_reads_the_report(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    flags = ("--run", script(tmp_path, "echo 5"), "--trials", "2", *OUTPUTS)
    ended = subprocess.run([*PROGRAM, *TUNE, *flags], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert b"Traceback" not in ended.stderr
    assert times_us() == [5, 5]
    assert "tiling:" in Path("best.tiling.yaml").read_text()


@pytest.mark.parametrize("name", ["TERM", slow("HUP")])
def test_a_signal_ends_the_command_and_keeps_the_finished_trials(cli, tmp_path, name):
    os.mkfifo("held")
    held = os.open("held", os.O_RDONLY | os.O_NONBLOCK)
    second = f'exec > held; dirname "$1" > scratch; sleep 600 & kill -{name} $PPID; wait'
    run = script(tmp_path, f"if [ -e ran ]; then {second}; fi; touch ran; echo 5")
    ended = subprocess.run([*PROGRAM, *TUNE, "--run", run, *OUTPUTS], timeout=300)
    assert ended.returncode == -signal.Signals[f"SIG{name}"]
    assert select.select([held], [], [], 120)[0], "the pipe ends when its writers are gone"
    os.close(held)
    assert not Path(Path("scratch").read_text().strip()).exists()
    assert times_us() == [5]
    flags = ("--run", script(tmp_path, "echo 7"), "--trials", "2", "--format", "json")
    assert [trial["time_us"] for trial in json.loads(cli(*TUNE, *flags)[1])["trials"]] == [5, 7]


def test_a_pipe_gets_each_run_once(cli, tmp_path):
    os.mkfifo("pipe")
    pipe = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert (
        cli(*TUNE, "--run", script(tmp_path, "echo 5"), "--trials", "2", "--runs", "pipe")[0] == 0
    )
    assert len(os.read(pipe, 2**16).splitlines()) == 2
    os.close(pipe)


def test_runs_are_added_and_never_repeated(cli, tmp_path):
    def tune(time_us, name, trials):
        flags = ("--run", script(tmp_path, f"echo {time_us}"), "--study", name, "--trials", trials)
        assert cli(*TUNE, *flags, "--runs", "runs.jsonl")[0] == 0

    tune(5, "first.log", 1)
    mine = "# 我的\r\n".encode("gbk") + Path("runs.jsonl").read_bytes()[:-2] + b', "notes": "hot"}'
    Path("runs.jsonl").write_bytes(mine)
    tune(6, "first.log", 2)
    tune(7, "second.log", 1)
    tune(8, "first.log", 2)
    assert times_us() == [5, 6, 7]
    assert Path("runs.jsonl").read_bytes().startswith(mine)


@pytest.mark.parametrize(
    "flags",
    [
        "--runs .",
        "--save best.txt",
        "--runs same --study same",
        "--runs a.tiling.json --save a.tiling.json",
        "--runs measure.sh/runs.jsonl",
        "--study measure.sh",
    ],
)
def test_outputs_are_checked_before_the_first_trial(cli, tmp_path, flags):
    assert cli(*TUNE, "--run", script(tmp_path, "touch ran"), *flags.split())[0] == 2
    assert [path.name for path in tmp_path.iterdir()] == ["measure.sh"]
