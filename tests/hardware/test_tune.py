import json
import os
import select
import shlex
import signal
import subprocess
import sys
from functools import partial

import pytest

from cost_model import Tiling
from cost_model.chips import find_chip
from cost_model.errors import InputError
from cost_model.workloads import read_workload
from tests.hardware.device import Device
from tests.marks import slow
from tilewright.hardware.runs_file import read_runs
from tilewright.hardware.trial_command import TrialCommand, is_live
from tilewright.hardware.tuning import TrialFailedError, Tuning

ADD = read_workload({"op": "add", "shape": [2**20], "dtype": "float16"})
TUNE = ("tune", "add", "--shape", str(2**20), "--dtype", "half", "--chip", "910b2")
TILING = Tiling(tile=(4096,), cores=8)


def study(storage=None):
    return Tuning(find_chip("910b2"), ADD, Tiling(), storage)


def script(tmp_path, body):
    (tmp_path / "measure.sh").write_text(body)
    return f"sh {shlex.quote(str(tmp_path / 'measure.sh'))}"


@pytest.mark.parametrize("launch_per_core_us", [slow(0.005), 0.5])
def test_twelve_measurements_find_the_best_of_a_card_unlike_the_model(launch_per_core_us):
    device, tuning = Device(seed=1, launch_per_core_us=launch_per_core_us), study()
    trials = list(tuning.run(partial(device.measure_us, ADD), 12))
    limit_us = device.best_us(ADD) * 1.02
    assert len({trial.tiling for trial in trials}) == 12
    assert (
        device.true_us(ADD, tuning.best().tiling) < limit_us < device.true_us(ADD, trials[0].tiling)
    )


def test_a_kill_loses_no_finished_trial(cli, tmp_path):
    calls = tmp_path / "calls"
    body = f'echo "$1" >> {calls}; [ $(wc -l < {calls}) = 3 ] && kill -9 $PPID; echo time_us=$2.5'
    arguments = (*TUNE, "--run", script(tmp_path, body) + " {tiling} {cores}", "--trials", "4")
    arguments += ("--study", str(tmp_path / "study.log"), "--format", "json")
    program = (sys.executable, "-c", "from app.cli.main import main; main()")
    assert subprocess.run([*program, *arguments]).returncode == -signal.SIGKILL

    status, out, _ = cli(*arguments, "--runs", tmp_path / "runs.jsonl")
    report, asked = json.loads(out), calls.read_text().splitlines()
    assert (status, report["resumed_trials"], len(report["trials"])) == (0, 2, 4)
    assert len(asked) == 5
    assert asked[2] == asked[3], "only the interrupted trial is measured again"
    runs = read_runs(tmp_path / "runs.jsonl")
    assert [run.measured.time_us for run in runs] == [run.tiling.cores + 0.5 for run in runs]


@pytest.mark.parametrize("storage", ["{}/study.log", "sqlite:///{}/study.db"])
def test_two_cards_share_a_study(tmp_path, storage):
    first, second = study(storage.format(tmp_path)), study(storage.format(tmp_path))
    claims = {"claim": TrialCommand("true", "910b2", ADD, 60).claim, "is_live": is_live}

    def while_the_other_card_works(tiling):
        assert len(list(second.run(lambda tiling: 9.0, 3, **claims))) == 2
        return 8.0

    assert len(list(first.run(while_the_other_card_works, 3, **claims))) == 1
    assert len({trial.tiling for trial in second.finished()}) == 3


def test_failed_trials_are_recorded(cli, tmp_path):
    run = script(tmp_path, "echo out of memory >&2; exit 3")
    flags = ("--run", run, "--trials", "4", "--study", tmp_path / "study.log", "--format", "json")
    status, out, _ = cli(*TUNE, *flags)
    assert status == 1
    assert [t["failure"] for t in json.loads(out)["trials"]] == ["exit status 3: out of memory"] * 4


@pytest.mark.parametrize(
    ("body", "words", "time_us"),
    [
        ("echo building; echo 12.5", "", 12.5),
        ("""echo '{"time_us": 1.5e1}'; echo bye""", "", 15),
        ("echo time_us=9; echo time_us=5; echo time_us=6", "", 6),
        ('grep -c cores "$1"', "", 1),
        ("echo $#", " '{cores} $HOME;' *", 2),
        ("printf 'Name,Duration(us)\\nk,7\\n' > \"$1/op_summary_1.csv\"", " {profile_dir}", 7),
    ],
)
def test_the_time_is_read_from_the_command(tmp_path, body, words, time_us):
    command = TrialCommand(script(tmp_path, body) + words, "910b2", ADD, 30)
    assert command.measure_us(TILING) == time_us


@pytest.mark.parametrize("body", ["echo done", "echo time_us=0", "echo time_us=12,5"])
def test_no_time_is_guessed(tmp_path, body):
    with pytest.raises(TrialFailedError):
        TrialCommand(script(tmp_path, body), "910b2", ADD, 30).measure_us(TILING)


def test_a_time_out_ends_what_the_command_started(tmp_path):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    writer = os.open(tmp_path / "held", os.O_WRONLY)  # On a busy machine, `sleep` may never start.
    command = TrialCommand(
        script(tmp_path, f"sleep 600 > {tmp_path}/held & wait"), "910b2", ADD, 0.5
    )
    with pytest.raises(TrialFailedError, match="timed out"):
        command.measure_us(TILING)
    os.close(writer)
    assert select.select([held], [], [], 120)[0], "the pipe ends when its writers are gone"
    os.close(held)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-program", "not a program"),
        ("true {core}", "{cores}"),
        ("true | cat", "does not run in a shell"),
    ],
)
def test_a_command_that_cannot_work_is_refused_at_once(command, words):
    with pytest.raises(InputError, match=words):
        TrialCommand(command, "910b2", ADD, 30)


def test_another_file_is_not_taken_for_a_study(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="not an Optuna journal"):
        study(str(tmp_path / "notes"))
