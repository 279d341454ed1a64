"""Bad input and a fault of the program are told apart."""

import pytest

import tilewright

FAULT = "probably a fault in Tilewright"
PROFILE = """Op Name,OP Type,Task Duration(us),Input Shapes,Input Data Types,Output Shapes
add,Add,10,64;64,FLOAT;FLOAT,64
"""


def fail(*arguments, **keys):
    raise ValueError("operands could not be broadcast together")


@pytest.mark.parametrize(
    "command",
    [
        "rule smal-transfer",
        "recommend add --shape 8 --dtype half",
        "recommend add --shape 8 --dtype flot --chip 910b2",
        "lint . --fix --write-baseline a.json",
    ],
)
def test_bad_input_is_not_called_a_fault(cli, command):
    status, _, error = cli(*command.split())
    assert (status, error.startswith("error: "), FAULT in error) == (2, True, False)


def test_a_fault_is_not_called_bad_input(cli, monkeypatch):
    monkeypatch.setattr(tilewright, "recommend", fail)
    status, _, error = cli("recommend", "add", "--shape", 8, "--dtype", "half", "--chip", "910b2")
    assert status == 2
    assert f"{FAULT}, at test_errors.py:" in error


def test_a_fault_in_the_search_is_not_reviewed_as_not_modelled(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("tilewright.profiling.review.best_tiling", fail)
    (tmp_path / "a.csv").write_text(PROFILE)
    assert FAULT in cli("review", tmp_path / "a.csv", "--chip", "910b2")[2]


@pytest.mark.parametrize("shape", ["1..8,64", "1~8,64", "1～8,64", "1-8,64", "1 to 8,64"])
def test_a_range_is_recognised_in_each_spelling(cli, shape):
    error = cli("generate", "add", "--shape", shape, "--dtype", "half", "--chip", "910b2")[2]
    assert "--project operator" in error
