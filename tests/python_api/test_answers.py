"""Each function gives what its command prints."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import tilewright
from benchmarks.load import KERNEL
from tests.test_smoke import PROFILE

ROOT = Path(__file__).parents[2]
ADD = {"op": "add", "shape": [64, 1024], "dtype": "half"}
FLAGS = "add --shape 64,1024 --dtype half"
CALLS = {
    f"recommend {FLAGS} --buffers 1": lambda chip: tilewright.recommend(
        chip, ADD, fixed={"buffers": 1}
    ),
    f"estimate {FLAGS} --tile 1,1024 --cores 8": lambda chip: tilewright.estimate(
        chip, ADD, {"tile": [1, 1024], "cores": 8}
    ),
    "copy --dtype half --shape 64,59 --dst gm": lambda chip: tilewright.plan_copy(
        chip, dtype="half", shape=[64, 59], dst="gm"
    ),
    "lint rows.cpp --value n=1000": lambda chip: tilewright.lint(
        chip, paths="rows.cpp", values={"n": 1000}
    ),
    f"generate {FLAGS}": lambda chip: tilewright.generate(chip, ADD),
    "table add --shape 1..4,1024 --dtype half --samples 4": lambda chip: tilewright.table(
        chip, ADD | {"shape": ["1..4", 1024]}, samples=4
    ),
    "review kernel_details.csv": lambda chip: tilewright.review(chip, [Path("kernel_details.csv")]),
}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.cpp").write_text(KERNEL)
    Path("kernel_details.csv").write_text(PROFILE + "\n")
    shutil.copy(ROOT / "tests/hardware/calibrated-by-0.1.0.toml", "card.toml")


@pytest.mark.parametrize("chip", ["A2", "card.toml"])
@pytest.mark.parametrize("command", CALLS)
def test_a_function_gives_what_its_command_prints(cli, command, chip):
    _, printed, _ = cli(*shlex.split(command), "--chip", chip, "--format", "json")
    assert CALLS[command](chip).model_dump(mode="json") == json.loads(printed)


def rules(report):
    return {finding.rule for finding in report.findings}


def test_only_paths_are_linted_with_the_settings_on_disk():
    Path("tilewright.toml").write_text('ignore = ["copy-size-unaligned"]')
    files, values = [{"path": "rows.cpp", "text": KERNEL}], {"n": 1000}
    assert "copy-size-unaligned" in rules(tilewright.lint("910b2", files=files, values=values))
    assert "copy-size-unaligned" not in rules(tilewright.lint("910b2", paths=".", values=values))


def test_an_entry_may_name_a_given_profile():
    entry = {
        "version": 1,
        "chip": "card",
        "workload": ADD,
        "tiling": {"tile": [1, 64], "cores": 99},
    }
    files = [{"path": "add.tiling.json", "text": json.dumps(entry)}]
    assert rules(tilewright.lint(files=files)) == {"invalid-file"}
    assert "too-many-cores" in rules(tilewright.lint(files=files, profiles=[Path("card.toml")]))


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("recommend", {"workload": ADD}),
        ("estimate", {"workload": ADD, "tiling": {"tile": [1, 64], "cores": 8}}),
        ("kernel", {"workload": ADD}),
        ("lint", {"files": [{"path": "rows.cpp", "text": KERNEL}]}),
        ("copies/plan", {"dtype": "half", "src": "gm", "dst": "ub", "shape": [64]}),
    ],
)
def test_a_route_opens_no_profile_that_a_request_names(api, path, body):
    reply = api.post(f"/v1/{path}", json=body | {"chip": "card.toml"})
    assert reply.status_code == 422
    assert "is not a known chip" in reply.json()["detail"][0]["msg"]
