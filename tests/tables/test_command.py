import json
import subprocess

import pytest

from tests.marks import needs
from tilewright.tables.ranges import DynamicWorkload

QUICK = ("--chip", "910b2", "--dtype", "fp16", "--samples", "2")


def test_it_writes_the_header_that_json_gives(cli, tmp_path):
    arguments = ("table", "add", "--shape", "1..64,4096", "--name", "my_add", *QUICK)
    status, out, err = cli(*arguments, "--out", tmp_path / "add.h")
    assert (status, out) == (0, "")
    assert "shapes sampled" in err
    reply = json.loads(cli(*arguments, "--format", "json")[1])
    assert reply["header"] == (tmp_path / "add.h").read_text()
    assert (reply["namespace"], reply["sizes"]) == ("my_add_tiling", ["dim0"])


@pytest.mark.parametrize(
    "shape",
    [
        "64..4100:64,128",
        "(64 .. 4096 step 64, 128)",
        "[64~4096:64，128]",
        "64-4096:64x128",
        ["64..4096:64", 128],
    ],
)
def test_ranges_are_read_as_users_type_them(shape):
    workload = DynamicWorkload({"op": " Add", "shape": shape, "dtype": "fp16"})
    assert [tuple(size) for size in workload.sizes] == [("dim0", range(64, 4097, 64))]
    assert workload.view((192,)) == (192 * 128,)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("cat", "--shapes", "1..8,4;1..8,4"), "cat has no table"),
        (("pad", "--shape", "1..8,4"), "pad has no table"),
        (("slice", "--shape", "1..8,4"), "slice has no table"),
        (("copy", "--shape", "1..8,4", "--strides", "8,1"), "workload.strides"),
        (("load", "--shape", "1..8,4", "--shared"), "workload.shared"),
        (("add", "--shape", "1..8,64", "--chip", "310p3"), "has no DataCopyPad"),
        (("gather", "--shape", "1..8,9,9", "--axis", "1", "--indices", "4"), "ranges at 2"),
        (("add", "--shape", "8,4"), "no size is a range"),
        (("add", "--shape", "-1,4"), "write a range"),
        (("add", "--shape", "0..8,4"), "the minimum size is 1"),
        (("add", "--shape", "8..1,4"), "is empty"),
        (("add", "--shape", "1..8,n"), "'n' is not a whole number"),
        (("add", "--shape", "1..1,000"), "thousands separator"),
        (("add", "--shape", "1..9999999999,1..9999999999"), "more elements than the limit"),
        (("matmul", "-m", "1,2,8", "-n", "8", "-k", "8"), "workload.m"),
        (("fused", "--formula", "x*w", "--shape", "4,1..8", "--operand", "w=8"), "-1 to follow"),
        (("--shape", "1..8"), "workload.op"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(cli, arguments, words):
    status, out, err = cli("table", *QUICK, *arguments)
    assert (status, out) == (2, "")
    assert words in err


@pytest.mark.parametrize("name", ["a{}int b", "a\n", "a__b", "1a", "", "é", "a" * 65])
def test_a_name_is_an_identifier(cli, name):
    status, out, err = cli("table", "add", "--shape", "1..8", "--name", name, *QUICK)
    assert (status, out) == (2, "")
    assert err.startswith("error: name:")


@needs("g++")
def test_a_formula_stays_in_its_comment(cli):
    def tokens(formula):
        arguments = ("--formula", formula, "--shape", "1..8,64", "--name", "class", *QUICK)
        status, header, _ = cli("table", "fused", *arguments)
        assert status == 0
        assert header.isascii()
        compiler = ["g++", "-E", "-P", "-w", "-trigraphs", "-x", "c++", "-"]
        return subprocess.check_output(compiler, input=header, text=True)

    assert tokens("s = x + y  # */ int planted; {{ 7 * 7 }} \u202e ??/\nout = s * s") == tokens(
        "s = x + y; out = s * s"
    )
