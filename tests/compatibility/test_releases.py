"""Whatever a release took or gave still works. A failure here means a break for users."""

import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from app.api.service import create_app
from app.api.settings import Settings
from cost_model.chips.profiles import load_profile
from tests.compatibility.promises import ask, command_line, openapi_breaks, reply_breaks
from tilewright.hardware.runs_file import read_runs

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
EXCHANGES = [
    pytest.param(exchange, id=f"{release.name}-{exchange['name']}")
    for release in RELEASES
    for exchange in json.loads((release / "exchanges.json").read_text())
]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, monkeypatch):
    monkeypatch.chdir(request.param / "files")
    return request.param


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_a_request_gets_the_reply_that_it_got(api, exchange):
    reply = ask(api, exchange)
    assert reply.status_code == exchange["status"]
    assert list(reply_breaks(exchange["reply"], reply.json())) == []


def test_the_openapi_document_only_grows(api, release):
    released = json.loads((release / "openapi.json").read_text())
    assert list(openapi_breaks(released, api.get("/openapi.json").json())) == []


def test_no_command_or_flag_is_gone(release):
    present = command_line()
    for command, flags in json.loads((release / "flags.json").read_text()).items():
        assert set(flags) <= set(present[command]), command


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
