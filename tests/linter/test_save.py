"""`--save` keeps what a tiling file already holds."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from cost_model import InputError, Tiling
from cost_model.workloads import read_workload
from tilewright.linter.tiling_files.save import check_save, save_tiling

ADD = {"op": "add", "shape": [64, 1024], "dtype": "float16"}
MUL = ADD | {"op": "mul"}
TILING = {"tile": [2, 1024], "cores": 32}
NEW = {"chip": "ascend910b2", "workload": MUL, "tiling": TILING}
SEVERAL = """\
# Our kernels
chip: 910b2
entries:
  - name: residual
    workload: {op: add, shape: "64,1024", dtype: half}
    tiling:
      tile: [1, 1024]  # one row
      cores: 8
  - workload: {op: gelu, shape: [64], dtype: half}
    tiling: {tile: [64], cores: 1}
    # too small to split
ignore: [single-buffer]
"""
ONE = "chip: 910b2  # ours\nworkload: {op: add, shape: [64, 1024], dtype: half}\ntiling: {cores: 8}"
OLD = {"chip": "910b2", "workload": ADD, "tiling": {"tile": [1, 1024], "cores": 8}}
FLAGS = ("recommend", "mul", "--shape", "64,1024", "--dtype", "half", "--chip", "910b2")


@pytest.fixture
def saved(tmp_path):
    def save(text, workload, suffix="yaml"):
        path = tmp_path / f"a.tiling.{suffix}"
        path.write_bytes(text.encode())
        save_tiling(path, "ascend910b2", read_workload(workload), Tiling(**TILING))
        return path.read_bytes().decode()

    return save


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_entry_for_the_same_case_is_updated_in_place(saved, mark, newline):
    text = mark + SEVERAL.replace("\n", newline)
    assert saved(text, ADD) == text.replace("[1, 1024]", "[2, 1024]").replace(": 8", ": 32")


@pytest.mark.parametrize(
    "text", [SEVERAL, SEVERAL.replace("\n  ", "\n"), "# 算子\r\n" + SEVERAL.replace("\n", "\r\n")]
)
def test_another_case_is_added_once_and_every_line_is_kept(saved, text):
    after = saved(text, MUL)
    above, key, below = text.partition("ignore")
    assert after.startswith(above) and after.endswith(key + below)
    assert yaml.safe_load(after)["entries"] == [*yaml.safe_load(text)["entries"], NEW]
    assert saved(after, MUL) == after


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_a_json_list_stays_valid_json(saved, indent):
    after = saved(json.dumps({"entries": [OLD, OLD]}, indent=indent), MUL, "json")
    assert json.loads(after) == {"entries": [OLD, OLD, NEW]}


def test_yaml_without_a_list_gets_another_document(saved):
    after = saved(ONE, MUL)
    assert after.startswith(ONE)
    assert list(yaml.safe_load_all(after)) == [yaml.safe_load(ONE), {"version": 1, **NEW}]


@pytest.mark.parametrize(
    "change",
    [
        ("chip: 910b2", "chip: [910b2, 950pr]"),
        ("chip: 910b2", "chip: 910b4"),
        ('"64,1024"', "[1..64, 1024]"),
        ("cores: 8", "cores: 1..8"),
        ("tiling:\n", "tiling: &shared\n"),
    ],
)
def test_an_entry_that_covers_other_cases_is_left_alone(saved, change):
    text = SEVERAL.replace(*change)
    *kept, added = yaml.safe_load(saved(text, ADD))["entries"]
    assert (kept, added) == (yaml.safe_load(text)["entries"], NEW | {"workload": ADD})


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_a_file_as_the_first_release_saved_it_is_replaced(saved, suffix):
    folder = Path(__file__).parents[1] / "compatibility/releases/0.1.0/files"
    after = saved((folder / f"saved.tiling.{suffix}").read_text(), MUL, suffix)
    assert yaml.safe_load(after) == {"version": 1, **NEW}


@pytest.mark.parametrize(
    ("suffix", "data"),
    [
        ("yaml", b"my notes\n"),
        ("yaml", b"# only a plan so far\n"),
        ("yaml", b"version: 2\n" + SEVERAL.encode()),
        ("yaml", ("# 算子\n" + SEVERAL).encode("gbk")),
        ("json", b'{"entries": ['),
        ("json", json.dumps(OLD).encode()),
    ],
    ids=range(6),
)
def test_a_foreign_file_is_refused_before_the_search(cli, tmp_path, monkeypatch, suffix, data):
    path = tmp_path / f"a.tiling.{suffix}"
    path.write_bytes(data)
    with monkeypatch.context() as patch:
        patch.setattr("app.cli.asking.ask", lambda *_: pytest.fail("the search started"))
        status, _, errors = cli(*FLAGS, "--save", path)
    assert (status, "--force" in errors, path.read_bytes()) == (2, True, data)
    assert cli(*FLAGS, "--save", path, "--force")[0] == 0
    assert yaml.safe_load(path.read_text())["workload"] == MUL


def test_the_command_keeps_other_entries_even_with_force(cli, tmp_path):
    path = tmp_path / "a.tiling.yaml"
    path.write_text(SEVERAL)
    status, out, _ = cli(*FLAGS, "--save", path, "--force", "--format", "json")
    *kept, added = yaml.safe_load(path.read_text())["entries"]
    assert (status, kept) == (0, yaml.safe_load(SEVERAL)["entries"])
    assert added["tiling"]["tile"] == json.loads(out)["best"]["tiling"]["tile"]


def test_a_run_that_is_killed_while_it_saves_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.tiling.yaml"
    path.write_text(SEVERAL)
    program = (
        "import os, signal; from app.cli.main import main; "
        "os.fsync = lambda _: signal.raise_signal(signal.SIGKILL); main()"
    )
    run = subprocess.run([sys.executable, "-c", program, *FLAGS, "--save", path], check=False)
    assert (run.returncode, path.read_text()) == (-signal.SIGKILL, SEVERAL)


def test_a_path_that_cannot_be_used_is_refused_by_the_check(tmp_path):
    (tmp_path / "folder.tiling.yaml").mkdir()
    with pytest.raises(OSError, match="is a folder"):
        check_save(tmp_path / "folder.tiling.yaml", "910b2", read_workload(ADD))
    with pytest.raises(InputError, match="lint would not find"):
        check_save(tmp_path / "a.yaml", "910b2", read_workload(ADD), force=True)
