"""`--show-program`."""

import json
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOFTMAX = shlex.split("softmax --shape 500,1000 --dtype half --chip 910b2 --show-program")


def test_the_manual_shows_what_is_printed(cli):
    page = (ROOT / "docs/kernels.md").read_text(encoding="utf-8")
    command, shown = re.search(r"\$ tilewright (.*--show-program)\n\.\.\.\n([^`]*)", page).groups()
    assert cli(*shlex.split(command))[1].endswith(shown)


def test_a_recommendation_shows_the_program_of_its_best_tiling(cli):
    _, printed, program = cli("recommend", *SOFTMAX, "--format", "json")
    tiling = json.loads(printed)["best"]["tiling"]
    assert f"on {tiling['cores']} vector cores" in program
    assert "tile(s) of {} x {}".format(*tiling["tile"]) in program
    assert "SetFlag" not in program


def test_generate_shows_the_calls_of_the_source(cli):
    source, program = cli("generate", *SOFTMAX[:-1])[1], cli("generate", *SOFTMAX)[1]
    for call in ("DataCopyPad", "SetFlag", "PipeBarrier", "Exp", "Brcb"):
        assert len(re.findall(rf"\b{call}[<(]", source)) == program.count(f" {call} ") > 0


@pytest.mark.parametrize(
    ("workload", "line"),
    [
        ("matmul -m 512 -n 512 -k 512", "load l1.a1 from gm.a"),
        ("sum --shape 3,1000000 --axes 1 --reduce-splits 8", "8 cores for each reduction"),
        ("gather --shape 9000,100 --indices 500", "from gm.x, up to 1 x 100 elements"),
        ("index_add --shape 9000,100 --indices 500", " add ub."),
        ("cat --shapes 99,64;99,200 --axis 1", "store ub.x to gm.out"),
        ("permute --shape 1000,500 --perm 1,0", "TransDataTo5HD"),
        ("load --shape 64,1024 --shared --passes 3", "3 passes, every core processes every tile"),
    ],
)
def test_every_family_is_shown(cli, workload, line):
    flags = [*workload.split(), "--dtype", "half", "--chip", "910b2", "--show-program"]
    assert line in cli("recommend", *flags)[1]
    status, program, _ = cli("generate", *flags)
    assert (status, program.splitlines()[0]) == (0, "buffers:")


@pytest.mark.parametrize("flag", ["--server", "--from"])
def test_it_is_refused_where_there_is_no_one_local_program(cli, monkeypatch, flag):
    monkeypatch.setattr("app.client.Client", None)
    status, _, error = cli("recommend", *SOFTMAX, flag, "unused")
    assert (status, f"cannot be combined with {flag}" in error) == (2, True)
