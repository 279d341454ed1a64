import json
from pathlib import Path

import numpy as np
import pytest

from cost_model import estimate
from cost_model.calibration import shipped
from cost_model.calibration.fitting import fit
from cost_model.calibration.runs import published_runs
from cost_model.calibration.user_fit import fit_profile
from cost_model.chips import find_chip
from cost_model.chips.profiles import load_profile, load_profiles
from cost_model.errors import InputError
from tilewright.hardware.runs_file import read_runs

FIRST_RELEASE = """
version = 1
base = "ascend910b2"
[origin]
runs = 20
[costs]
launch_us = 3.5
hbm_efficiency = 0.6
[sizes]
copy = [4096]
[intervals]
short = [0.9, 1.1]
"""
COPY = {"op": "copy", "shape": [1024], "dtype": "float16"}
RUN = {
    "chip": "910b2",
    "workload": COPY,
    "tiling": {"tile": [1024], "cores": 1},
    "measured": {"time_us": 3},
}


def error(chip, runs):
    times = [estimate(chip, run.workload, run.tiling).time_us for run in runs]
    return np.mean([abs(t / run.measured.time_us - 1) for t, run in zip(times, runs, strict=True)])


@pytest.fixture
def calibrated(cli, tmp_path):
    def run(records, chip="910b2"):
        (tmp_path / "runs.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
        flags = ("--chip", chip, "--out", tmp_path / "chips" / "mine.toml", "--format", "json")
        status, out, err = cli("calibrate", tmp_path / "runs.jsonl", *flags)
        assert status == 0, err
        return json.loads(out)

    return run


def test_half_the_runs_of_an_unseen_chip_predict_the_other_half():
    name, cases = "ascend910b4-1", shipped.published_cases()
    others = [case for case in cases if case.chip.name != name]
    chip = fit(others, shipped.parameters_for(others)).apply(shipped.unfitted(name))
    runs = [case.run for case in cases if case.chip.name == name]
    assert error(fit_profile(chip, runs[::2])[0].chip("mine"), runs[1::2]) < 0.15


def test_fifteen_runs_find_a_card_that_is_slower_throughout(calibrated, tmp_path):
    records = [
        run.model_dump(mode="json", include={"chip", "workload", "tiling"})
        | {"measured": {"time_us": run.measured.time_us * 1.4}}
        for run in published_runs()
        if run.chip == "ascend910b1" and run.tiling
    ]
    report = calibrated(records[::2], "910b1")
    rest = read_runs_of(tmp_path, "\n".join(map(json.dumps, records[1::2])))
    assert report["runs_fitted"] == 15
    assert report["error_after"] < report["error_before"] / 2
    assert error(load_profiles(tmp_path / "chips")[0], rest) < 0.08


def test_mixed_runs_and_outliers_are_reported(calibrated):
    records = [RUN | {"cann_version": f"8.{index % 2}"} for index in range(6)]
    records += [
        RUN | {"id": "odd", "measured": {"time_us": 30}},
        RUN | {"chip": "950pr"},
        RUN | {"id": "wide", "tiling": {"tile": [16], "cores": 64}},
    ]
    report = calibrated(records)
    warnings = " ".join(report["warnings"])
    assert all(words in warnings for words in ("mix chips", "cann_version", "Left out wide"))
    assert [outlier["id"] for outlier in report["outliers"]] == ["odd"]
    assert (report["runs"], report["runs_fitted"]) == (9, 7)


def test_a_profile_can_be_calibrated_again(calibrated, tmp_path):
    assert calibrated([RUN])["error_after"] is None
    assert calibrated([RUN], tmp_path / "chips" / "mine.toml")["base"] == "ascend910b2"


def read_runs_of(tmp_path, text):
    (tmp_path / "own.jsonl").write_text(text, encoding="utf-8", newline="")
    return read_runs(tmp_path / "own.jsonl")


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{json.dumps(RUN)}\r\n\r\n# second\r\n{json.dumps(RUN | {'group': None, 'id': 7})}",
        json.dumps([RUN, RUN], indent=2),
    ],
    ids=["typed", "array"],
)
def test_runs_are_read_as_people_save_them(tmp_path, text):
    assert [run.measured.time_us for run in read_runs_of(tmp_path, text)] == [3, 3]


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ("{", "line 2.*JSON"),
        (json.dumps(RUN | {"measured": {"time_us": 0}}), "line 2.*measured.time_us"),
        (json.dumps(RUN | {"version": 2}), "line 2.*version: is 2"),
    ],
    ids=range(3),
)
def test_a_bad_run_names_its_line(tmp_path, second, words):
    with pytest.raises(InputError, match=words):
        read_runs_of(tmp_path, f"{json.dumps(RUN)}\n{second}")


def test_a_profile_of_the_first_release_opens(tmp_path):
    (tmp_path / "mine.toml").write_text("\ufeff" + FIRST_RELEASE, encoding="utf-8")
    chip = load_profile(tmp_path / "mine.toml")
    result = estimate(chip, COPY, RUN["tiling"])
    assert (chip.name, chip.costs.launch_us) == ("mine", 3.5)
    assert chip.costs.latency_us == find_chip("910b2").costs.latency_us
    assert result.evidence == "measured"
    assert result.interval_us[1] == pytest.approx(result.time_us * 1.1)


@pytest.mark.parametrize(
    ("name", "time_us"),
    [
        ("a2-load-ub-t64x1024", 260.13),
        ("a2-load-l1-t64x256", 271.86),
        ("a2-add-db", 317.12),
        ("a2-nd2nz-s145", 175.63),
        ("a2-mm-k6144-same", 117.6),
    ],
)
def test_a_calibrated_profile_predicts_what_it_did_in_the_first_release(name, time_us):
    """Release 0.1.0 wrote the file, from these runs made 20% slower, and gave these times."""
    chip = load_profile(Path(__file__).with_name("calibrated-by-0.1.0.toml"))
    (run,) = (run for run in published_runs() if run.id == name)
    found = estimate(chip, run.workload, run.tiling)
    assert found.time_us == pytest.approx(time_us, abs=0.01)
    assert chip.assumptions == ()


def test_what_a_profile_leaves_out_follows_the_refit(tmp_path):
    (tmp_path / "mine.toml").write_text(FIRST_RELEASE.replace("hbm_efficiency = 0.6", ""))
    assert vars(load_profile(tmp_path / "mine.toml").costs) == vars(find_chip("910b2").costs) | {
        "launch_us": 3.5
    }


def test_a_constant_that_calibration_did_not_move_stays_assumed(calibrated, tmp_path):
    calibrated([RUN | {"measured": {"time_us": 9}}])
    constants = load_profiles(tmp_path / "chips")[0].constants
    assert (constants["launch_us"].status, constants["atomic_cost"].status) == ("fitted", "assumed")


def test_a_constant_of_another_release_is_mentioned(tmp_path):
    (tmp_path / "mine.toml").write_text(FIRST_RELEASE.replace("launch_us", "later_us"))
    assert "later_us" in load_profile(tmp_path / "mine.toml").assumptions[0]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version = 1", "version = 2", "upgrade"),
        ("3.5", "-1", "launch_us is -1"),
        ("3.5", "3,5", "not TOML"),
        ("ascend910b2", "h100", "not a known chip"),
    ],
)
def test_a_bad_profile_names_its_fault(tmp_path, old, new, words):
    (tmp_path / "mine.toml").write_text(FIRST_RELEASE.replace(old, new))
    with pytest.raises(InputError, match=f"mine.toml.*{words}"):
        load_profiles(tmp_path)


def test_commands_take_a_profile_by_path_or_by_name(cli, tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_text(FIRST_RELEASE)
    monkeypatch.setenv("TILEWRIGHT_CHIPS", str(tmp_path))
    for chip in (tmp_path / "mine.toml", "Mine"):
        flags = ("--shape", "64", "--dtype", "half", "--chip", chip, "--format", "json")
        reply = json.loads(cli("recommend", "copy", *flags)[1])
        assert reply["chip"] == "mine"
        assert reply["best"]["estimate"]["launch_us"] > 3.5
