"""Whatever a release took or gave still works. A failure here means a break for users."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import tilewright
from app.api.service import create_app
from app.api.settings import Settings
from cost_model.chips.profiles import load_profile
from cost_model.workloads import read_workload
from tests.compatibility.names import name_breaks, public_names
from tests.compatibility.promises import ask, command_line, openapi_breaks, reply_breaks
from tilewright.hardware.runs_file import read_all_runs, read_runs
from tilewright.inputs import read_rows
from tilewright.inspection import read_cases
from tilewright.linter import read_file
from tilewright.linter.config_files import read_settings
from tilewright.linter.values import Values
from tilewright.ranges.file import RangesFile

ROOT = Path(__file__).parents[2]
RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
EXCHANGES = [
    pytest.param(exchange, id=f"{release.name}-{exchange['name']}")
    for release in RELEASES
    for exchange in json.loads((release / "exchanges.json").read_text())
]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, monkeypatch, tmp_path):
    """The test runs in a copy of the stored files, so that no command changes them."""
    monkeypatch.chdir(shutil.copytree(request.param / "files", tmp_path / "files"))
    return request.param


def since(first):
    """For a promise that earlier releases did not make."""
    later = [each for each in RELEASES if _numbers(each.name) >= _numbers(first)]
    return pytest.mark.parametrize("release", later, indirect=True, ids=lambda each: each.name)


def _numbers(version):
    return tuple(map(int, version.split(".")))


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_a_request_gets_the_reply_that_it_got(api, exchange):
    reply = ask(api, exchange)
    assert reply.status_code == exchange["status"]
    assert list(reply_breaks(exchange["reply"], reply.json())) == []
    if "errors" in exchange:
        findings = [each for case in reply.json()["cases"] for each in case["findings"]]
        errors = {each["rule"] for each in findings if each["severity"] == "error"}
        assert set(exchange["errors"]) <= errors


def test_the_openapi_document_only_grows(api, release):
    released = json.loads((release / "openapi.json").read_text())
    assert list(openapi_breaks(released, api.get("/openapi.json").json())) == []


def test_no_command_or_flag_is_gone(release):
    present = command_line()
    for command, flags in json.loads((release / "flags.json").read_text()).items():
        assert set(flags) <= set(present[command]), command


@since("0.2.0")
def test_no_python_name_rule_chip_or_variable_is_gone(release):
    released = json.loads((release / "names.json").read_text())
    assert list(name_breaks(released, public_names())) == []


def test_this_version_is_recorded_and_is_the_same_everywhere(api, cli):
    current = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    extension, lock = (
        json.loads((ROOT / "editors/vscode" / name).read_text())
        for name in ("package.json", "package-lock.json")
    )
    assert {current} == {
        max((each.name for each in RELEASES), key=_numbers),
        cli("--version")[1].split()[-1],
        api.get("/openapi.json").json()["info"]["version"],
        *(each["version"] for each in (extension, lock, lock["packages"][""])),
    }


def test_tiling_files_baselines_and_settings_are_read(cli, release):
    def lint(*arguments):
        status, out, _ = cli("lint", *arguments, "--format", "json")
        findings = json.loads(out)["findings"]
        return status, [each["rule"] for each in findings if each["severity"] == "error"]

    assert lint("saved.tiling.json", "saved.tiling.yaml", "--select", "error") == (0, [])
    assert lint("faulty.tiling.yaml") == (1, ["buffer-overflow"])
    assert lint("faulty.tiling.yaml", "--baseline", "baseline.json") == (0, [])
    assert lint("faulty.tiling.yaml", "--config", "settings.toml") == (0, ["buffer-overflow"])


def test_a_chip_profile_is_served(release):
    settings = Settings(profiles=(load_profile(Path("our-card.toml")),))
    with TestClient(create_app(settings)) as client:
        *_, ours = client.get("/v1/chips").json()["chips"]
    assert (ours["name"], ours["constants"]["hbm_efficiency"]["value"]) == ("our-card", 0.75)


def test_runs_and_workloads_are_read(cli, release):
    (run,) = read_runs(Path("runs.jsonl"))
    assert (run.measured.time_us, run.tiling.cores) == (5.0, 8)
    _, out, _ = cli("recommend", "--from", "workloads.csv", "--format", "json")
    (item,) = json.loads(out)["items"]
    assert (item["name"], item["recommendation"]["best"]["tiling"]["cores"]) == ("residual", 8)


@since("0.2.0")
def test_cases_are_read(release):
    (typed,), (saved,) = (read_cases(Path(it)).values() for it in ("calls.jsonl", "cases.jsonl"))
    for case in (typed, saved):
        assert case.summary == "float16[8,1000], float16[8,1000]"
        assert (case.attrs, case.cache, case.weight) == ({"alpha": 0.5}, "warm", 3)
    (report,) = tilewright.inspect("910b2", "scaled_add", cases="cases.jsonl").cases
    assert (report.coverage.complete, report.host.block_dim) == (True, 8)
    assert [each.written_bytes for each in report.tensors] == [0, 0, 16000, 0]


@since("0.2.0")
def test_ranges_files_are_read(release):
    first, full = (
        RangesFile(read_file(Path(name)))
        for name in ("scaled_add/tilewright-ranges.yaml", "every-key.ranges.yaml")
    )
    assert (first.problems, full.problems, bool(first.families)) == ([], [], True)
    keys, [(family, _, _)] = full.keys, full.families
    assert (keys.chip, keys.shapes, keys.evaluations, keys.seed) == (("910b2", "950pr"), 50, 4, 3)
    assert (keys.build.op, keys.build.defines) == ("ScaledAdd", ("FAST=1",))
    counts = {name: symbol.count for name, symbol in family.symbols.items()}
    assert counts == {"rows": 9, "columns": 64, "T": 2, "count present": 2, "axes": 2}

    def case_at(rows):
        point = {"rows": rows, "columns": 512, "T": "float32", "count present": True, "axes": (0,)}
        return family.case_at(tuple(point[name] for name in family.symbols))

    case = case_at(rows=8)
    assert case.summary == "float32[8,512], none, (float32[11]), int64[]"
    assert (case.inputs[3].value, case.outputs[0].shape) == (8, (16,))
    assert case.attrs == {"alpha": 0.5, "axes": (0,)}
    assert case_at(rows=4096) is None
    assert [bool(each.case.host) for each in full.cases] == [True, False]


@since("0.2.0")
def test_settings_are_inherited(release):
    config = read_settings(Path("nested/inner/tilewright.toml").absolute()).config
    assert (config.chip, config.select) == ("ascend910b2", ("error",))
    assert (config.fail_on, config.fail_on_incomplete) == ("never", True)
    values = Values(config.values)
    assert values.choices["autoSync"] == (0,)
    assert values.completed({"rows": 17})["share"] == 3


@since("0.2.0")
def test_runs_of_operators_and_layers_are_read(release):
    (run,) = read_all_runs(Path("operator-runs.jsonl"))
    assert (run.path, run.case.summary) == ("scaled_add", "float16[512], float16[512]")
    rows, _ = read_rows(Path("layer.jsonl"))
    assert [row.name for row in rows] == ["norm", "rope", "attention", "experts"]
    for row in rows:
        keys = row.request({"chip": "910b2", "workload": {}, "fixed": {}})["workload"]
        assert keys.items() <= read_workload(keys).model_dump(mode="json").items()


@since("0.2.0")
def test_a_calibrated_profile_keeps_its_constants(release):
    stated = tomllib.loads(Path("calibrated.toml").read_text())["costs"]
    chip = load_profile(Path("calibrated.toml"))
    known = stated.keys() & chip.constants.keys()
    assert "launch_us" in known
    assert {name: chip.constants[name].value for name in known} == {it: stated[it] for it in known}


@since("0.2.0")
def test_a_study_of_optimize_is_continued_and_keeps_its_trials(release):
    before = Path("optimize.journal").read_bytes()
    keys = {"values": {"blockDim": 8}, "trials": 3, "study": "optimize.journal"}
    assert len(tilewright.optimize("910b2", "twice.cpp", **keys).trials) >= 3
    assert Path("optimize.journal").read_bytes().startswith(before)
