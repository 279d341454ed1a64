"""The vendor's Matmul library, and the host code that gives it a tiling."""

import pytest

from tests.cube.kernels import FIXED, MIXED, errors, inspected, library, moved, report, served

A_BYTES, B_BYTES, C_BYTES = 512 * 1024 * 2, 1024 * 256 * 2, 512 * 256 * 4
PRODUCT = {"a": (2 * A_BYTES, 0), "b": (4 * B_BYTES, 0), "c": (0, C_BYTES)}
"""A is read for each of two columns of base blocks, and B for each of four rows."""


@pytest.mark.parametrize(
    "body",
    [
        "mm.IterateAll(cGm[first * tiling.N]);",
        "while (mm.Iterate()) mm.GetTensorC(cGm[first * tiling.N]);",
        "mm.Iterate<false>(); for (int i = 0; i < 4; i++) mm.GetTensorC<false>(cGm, 0, true);",
    ],
)
def test_the_traffic_of_the_library_counts(body):
    case = report(library(body))
    assert (case.coverage.complete, errors(case)) == (True, [])
    assert case.coverage.copies_checked == case.coverage.copies_seen > 0
    assert moved(case) == PRODUCT
    assert case.estimate.pipes_us["cube"] > 0


def test_a_tail_shortens_the_work():
    case = report(library("mm.SetTail(100, 200); mm.IterateAll(cGm[first * tiling.N]);"))
    assert moved(case) == {
        "a": (2 * 2 * 100 * 1024 * 2, 0),
        "b": (2 * 1024 * 200 * 2, 0),
        "c": (0, 2 * 100 * 200 * 4),
    }


def test_a_core_that_lacks_its_tail_leaves_the_tensor():
    whole, short = (report(library(), values={"a:bytes": rows * 2048}) for rows in (512, 500))
    assert (errors(whole), errors(short)) == ([], ["copy-out-of-bounds"])


def test_an_operand_that_fits_in_l1_is_read_once():
    text = library().replace("stepKb(2)", "stepKb(16)").replace("depthB1(4)", "depthB1(16)")
    assert moved(report(text))["b"] == (2 * B_BYTES, 0)


def test_one_buffer_in_l1_is_slower():
    single = library().replace("depthA1(4)", "depthA1(2)").replace("depthB1(4)", "depthB1(2)")
    assert report(single).estimate.time_us > 1.2 * report(library()).estimate.time_us


def test_a_given_value_comes_before_what_the_host_sends():
    assert moved(report(library(), values={"baseN": 256}))["a"] == (A_BYTES, 0)


def test_a_stand_in_is_named_and_no_error_rests_on_it():
    body = """TBuf<TPosition::A1> buffer; pipe.InitBuffer(buffer, 64);
    DataCopy(buffer.Get<half>(), aGm, tiling.baseM);"""
    result = inspected(library(body, settings=""))
    assert any("were approximated" in note for note in result.notes)
    assert errors(result.cases[0]) == []
    assert errors(report(library(body))) == ["copy-out-of-bounds"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"config": "CFG_MDL, MatmulCallBackFunc<nullptr, CopyA>"}, "callbacks"),
        ({"config": "CFG_MDL, MatmulCallBackFunc<>, OwnPolicy"}, "policy"),
        ({"settings": FIXED.replace("128, 128, 64", "256, 256, 64")}, "262144 B of L0C"),
        ({"body": "mm.IterateBatch(cGm, 2, 2, false);"}, "IterateBatch"),
        ({"body": "mm.SetTail(rowsLeft, 16); mm.IterateAll(cGm);"}, "rowsLeft"),
    ],
)
def test_what_is_not_read_has_no_estimate(changes, reason):
    case = report(library(**changes))
    assert (case.coverage.complete, case.estimate) == (False, None)
    assert reason in case.reason


def test_a_call_with_one_template_argument_is_not_read_as_two_comparisons():
    steps = """struct Steps { template <bool all, class Mm>
    void Run(Mm &mm, GlobalTensor<float> c, int) { if (!all) mm.IterateAll(c); } };"""
    text = library("Steps steps; steps.Run<false>(mm, cGm, 3);")
    assert moved(report(text.replace("__global__", steps + "__global__", 1))) == PRODUCT


GROUPED = """GlobalTensor<int64_t> list; list.SetGlobalBuffer((int64_t *)rows);
    for (int64_t group = 0, done = 0; group < 4; group++) {{
        int64_t count = list.GetValue(group) {minus};
        mm.SetSingleShape(count, 256, 1024);
        mm.SetTensorA(aGm[done * 1024]);
        mm.IterateAll(cGm[done * 256]);
        done += count;
    }}"""


@pytest.mark.parametrize("minus", ["", "- done"], ids=["counts", "running sums"])
def test_a_group_list_that_is_not_given_splits_the_rows_evenly(minus):
    result = inspected(library(GROUPED.format(minus=minus), blocks=1))
    assert moved(result.cases[0])["c"] == (0, C_BYTES)
    assert any("512 rows of `a` evenly into 4 groups" in note for note in result.notes)


def test_vector_cores_have_their_calls_served_by_the_cube():
    light, heavy = (report(served(calls)) for calls in (1, 60))
    assert (light.coverage.complete, errors(light)) == (True, [])
    assert moved(light) == PRODUCT
    cube_us, vector_us = (heavy.estimate.pipes_us[pipe] for pipe in ("cube", "vector"))
    assert light.estimate.pipes_us["cube"] == pytest.approx(cube_us)
    # One cube core does the work of both vector cores, and each waits for its own half.
    assert light.estimate.time_us > cube_us
    assert heavy.estimate.time_us > vector_us + cube_us / 2


def test_a_second_slot_lets_the_cube_and_the_vector_cores_overlap():
    one, two = (report(MIXED.format(slots=slots), values={"blockDim": 1}) for slots in (1, 2))
    assert (two.coverage.complete, errors(two)) == (True, [])
    result_bytes = 24 * 128 * 128 * 4
    assert (moved(two)["slots"], moved(two)["y"]) == ((result_bytes,) * 2, (0, result_bytes))
    assert one.estimate.time_us > sum(one.estimate.pipes_us[pipe] for pipe in ("cube", "vector"))
    assert two.estimate.time_us < 0.7 * one.estimate.time_us
