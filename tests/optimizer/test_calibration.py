"""The user's own operator in `calibrate`."""

import json
import shutil
from pathlib import Path

import pytest

import tilewright


def calibrate(cli, folder, runs, *flags):
    (folder / "runs.jsonl").write_text("".join(f"{json.dumps(run)}\n" for run in runs))
    flags = ("--chip", "910b2", "--out", folder / "card.toml", "--format", "json", *flags)
    return cli("calibrate", folder / "runs.jsonl", *flags)


def test_a_slower_card_is_learnt_from_kernel_source(cli, tmp_path):
    kernel = shutil.copy(Path(__file__).with_name("twice.cpp"), tmp_path)

    def time_us(chip, cores):
        return (
            tilewright.inspect(chip, kernel, values={"blockDim": cores}).cases[0].estimate.time_us
        )

    run = {"chip": "910b2", "operator": "twice.cpp"}
    runs = [
        run | {"values": {"blockDim": n}, "measured": {"time_us": 1.4 * time_us("910b2", n)}}
        for n in (8,)
    ]
    status, out, err = calibrate(cli, tmp_path, [*runs, run | {"measured": {"time_us": 5}}])
    assert status == 0, err
    report = json.loads(out)
    assert (report["runs_fitted"], "Left out line 2" in report["warnings"][0]) == (1, True)
    assert time_us(tmp_path / "card.toml", 4) == pytest.approx(1.4 * time_us("910b2", 4), rel=0.05)


def test_host_code_runs_only_when_asked(cli, example):
    case = {"inputs": [{"shape": [8192], "dtype": "float16"}] * 2}
    run = {"chip": "910b2", "path": "scaled_add", "case": case, "measured": {"time_us": 9}}
    status, _, err = calibrate(cli, example.parent, [run])
    assert (status, "line 1" in err, "--run-host" in err) == (2, True, True)
    assert json.loads(calibrate(cli, example.parent, [run], "--run-host")[1])["runs_fitted"] == 1
    assert "not in" in calibrate(cli, example.parent, [run | {"path": "typo"}])[2]
