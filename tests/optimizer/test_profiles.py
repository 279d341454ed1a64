"""The user's own operator in `review`."""

import json

import pytest

import tilewright

PROFILE = """\
Name,Type,Task Type,Duration(us),Input Shapes,Input Data Types,Output Shapes,Output Data Types
a,ScaledAdd,AI_VECTOR_CORE,900,"512,4096;512,4096",FLOAT16;FLOAT16,"512,4096",FLOAT16
b,ScaledAdd,AI_VECTOR_CORE,9,"8,64;8,32",FLOAT;FLOAT,"8,64",FLOAT
c,Add,AI_VECTOR_CORE,90,"512,4096;512,4096",FLOAT16;FLOAT16,"512,4096",FLOAT16
"""


@pytest.fixture
def profile(example):
    (example / "tilewright-ranges.yaml").unlink()
    (path := example.parent / "kernel_details.csv").write_text(PROFILE)
    return path


@pytest.mark.slow
def test_linked_rows_get_the_times_of_their_source(example, profile):
    reply = tilewright.review("910b2", profile, operators=example, run_host=True, trials=2)
    own, refused, other = reply.kernels
    x = {"shape": [512, 4096], "dtype": "float16"}
    [case] = tilewright.inspect("910b2", example, cases=[{"inputs": [x, x]}], run_host=True).cases
    assert (own.time_us, own.predicted_us) == (900, case.estimate.time_us)
    assert own.optimized_us < own.predicted_us / 2
    assert (refused.predicted_us, other.predicted_us) == (None, None)
    assert "same number of elements" in reply.ranking[refused.rank - 1].not_predicted
    assert any("MAX_CORES = 48" in note for note in reply.notes)


def test_another_type_in_the_profile(example, profile, cli):
    command = ("review", profile, "--chip", "910b2", "--operator", f"add={example}", "--trials", 0)
    status, _, err = cli(*command)
    assert (status, "--run-host" in err) == (2, True)
    assert "best tiling" in cli(*command, "--run-host")[1]
    own, _, other = json.loads(cli(*command, "--run-host", "--format", "json")[1])["kernels"]
    assert "predicted_us" not in own
    assert other["predicted_us"] > other["best_us"]
