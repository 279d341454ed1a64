"""The whole loop, with a simulated card behind stand-ins for the compiler and the profiler."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from cost_model import Tiling, estimate
from cost_model.answers.recommendation import best_tiling
from cost_model.chips import find_chip
from cost_model.chips.profiles import load_profile
from cost_model.workloads import read_workload
from tests.hardware.device import Device
from tilewright.hardware.bench import QUICK_RUNS, Suite
from tilewright.hardware.runs_file import read_runs
from tilewright.hardware.suite import FAMILIES

TOOLS = {
    "cmake": "printf '#!/bin/sh\\n' > demo && chmod +x demo",
    "python3": 'case "$1" in */"$WRONG"/scripts/verify_result.py) exit 1;; esac; test -f "$1"',
    "msopprof": 'out=${1#--output=}; cp -r "$PROFILES/$(basename "$(dirname "$out")")" "$out/OP"',
}
UNSEEN = [
    {"op": "add", "shape": [3_000_000], "dtype": "float32"},
    {"op": "copy", "shape": [50_000_000], "dtype": "float16"},
    {"op": "sum", "shape": [3000, 2000], "axes": [1], "dtype": "float16"},
    {"op": "matmul", "m": 1024, "n": 3072, "k": 2048, "dtype": "float16"},
]


def run_suite(folder, device, wrong):
    tools, profiles = folder.parent / "tools", folder.parent / "profiles"
    tools.mkdir()
    for name, body in TOOLS.items():
        (tools / name).write_text(f"#!/bin/sh\n{body}\n")
        (tools / name).chmod(0o755)
    for entry in Suite.model_validate_json((folder / "suite.json").read_text()).benchmarks:
        device.write_profile(profiles / entry.id, entry.workload, entry.tiling)
    environment = os.environ | {
        "PATH": f"{tools}:{os.environ['PATH']}",
        "PROFILES": str(profiles),
        "WRONG": wrong,
        "CANN_VERSION": "9.0.0",
        "DRIVER_VERSION": "25.2",
    }
    return subprocess.run([folder / "run.sh"], env=environment, capture_output=True).returncode


@pytest.mark.slow
def test_from_bench_to_a_profile_that_predicts_the_card(cli, tmp_path):
    def reply(*arguments):
        status, out, err = cli(*arguments, "--format", "json")
        assert status == 0, err
        return json.loads(out)

    folder, profile, device = tmp_path / "my suite", tmp_path / "mine.toml", Device(seed=3)
    benchmarks = reply("bench", folder, "--chip", "910b2", "--quick")["benchmarks"]
    wrong = next(each["id"] for each in benchmarks if each["figure"] == "mul")
    assert len(benchmarks) == QUICK_RUNS
    assert "run.sh" in cli("bench", folder, "--collect")[2]

    assert run_suite(folder, device, wrong) == 1
    assert list(reply("bench", folder, "--collect")["missing"]) == [wrong]
    run = next(run for run in read_runs(folder / "runs.jsonl") if run.workload.op == "matmul")
    assert (run.cann_version, run.driver_version, run.clock_mhz) == ("9.0.0", "25.2", 1800)
    assert (folder / run.profile).is_dir()

    report = reply("calibrate", folder / "runs.jsonl", "--chip", "910b2", "--out", profile)
    assert report["error_after"] < report["error_before"] / 2
    chip, errors = load_profile(profile), []
    for workload in map(read_workload, UNSEEN):
        tiling = best_tiling(chip, workload, Tiling(l2_bypass=False))
        errors.append(estimate(chip, workload, tiling).time_us / device.true_us(workload, tiling))
    assert np.abs(np.array(errors) - 1).mean() < 0.05

    flags = ("--chip", profile, "--runs", folder / "runs.jsonl", "--plots", tmp_path)
    figures = {each["name"]: each for each in reply("capability", *flags)["figures"]}
    assert [name for name, each in figures.items() if each["source"] == "predicted"] == ["mul"]
    assert set(figures["cube"]["pipes_us"]) == {"mte1", "cube", "fixpipe"}
    assert figures["add"]["gbps"] == pytest.approx(6 * 2**25 / figures["add"]["time_us"] / 1e3)
    for name in ("bandwidth.png", "roofline.png"):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")


def test_a_small_suite_is_run_and_collected_without_its_wrong_kernel(cli, tmp_path):
    folder = tmp_path / "my suite"
    out = cli("bench", folder, "--chip", "910b2", "--only", "pipeline", "--format", "json")[1]
    wrong, *others = (each["id"] for each in json.loads(out)["benchmarks"])
    assert run_suite(folder, Device(seed=3), wrong) == 1
    out = cli("bench", folder, "--collect", "--format", "json")[1]
    assert list(json.loads(out)["missing"]) == [wrong]
    assert [run.id for run in read_runs(folder / "runs.jsonl")] == others != []


def test_the_suite_covers_the_edges_of_a_repeat():
    shapes = {each.workload.shape for each in FAMILIES["vector"](find_chip("950pr"))}
    assert {(127,), (128,), (129,), (32640,), (32641,)} <= shapes


def test_bench_writes_over_nothing(cli, tmp_path):
    (tmp_path / "mine.txt").touch()
    status, _, err = cli("bench", tmp_path, "--chip", "910b2")
    assert status == 2
    assert "not empty" in err


def test_without_matplotlib_the_table_is_still_given(cli, tmp_path, monkeypatch):
    monkeypatch.delitem(vars(sys.modules["tilewright.hardware"]), "write_plots", raising=False)
    monkeypatch.delitem(sys.modules, "tilewright.hardware.plots", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    monkeypatch.setattr(
        "tilewright.hardware.capability.FAMILIES", {"pipeline": FAMILIES["pipeline"]}
    )
    status, out, err = cli("capability", "--chip", "910b2", "--plots", tmp_path)
    assert status == 2
    assert "predicted" in out
    assert "pip install matplotlib" in err
