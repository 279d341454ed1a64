import json

import pytest

import tilewright
from tilewright.linter.values import Values

BROKEN = """\
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [8192], cores: 64, buffers: 2}
"""
KERNEL = """\
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void load(GM_ADDR x, uint32_t count) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    GlobalTensor<half> xGm;
    xGm.SetGlobalBuffer((__gm__ half *)x);
    pipe.InitBuffer(buffer, 1024);
    DataCopy(buffer.Get<half>(), xGm, count);
}
"""
TOP = 'chip = "910b2"\nselect = "error"\nignore = "too-many-cores"\nexclude = ["ops/old"]\n'


def errors(cli, *arguments):
    report = json.loads(cli("lint", *arguments, "--format", "json")[1])
    found = [(f["path"], f["rule"]) for f in report["findings"] if f["severity"] == "error"]
    return found, report["assumptions"]


@pytest.fixture
def tree(write):
    write("tilewright.toml", TOP + "[values]\nrows = 64\n")
    write("ops/a.tiling.yaml", BROKEN)
    write("ops/old/a.tiling.yaml", "not a tiling")
    write("ops/kernel.cpp", KERNEL)
    return lambda head: write("ops/tilewright.toml", f'{head}\nvalues.count = "rows * 16"')


def test_a_nested_file_inherits_every_key(cli, tree):
    tree("version = 2")
    assert errors(cli, "ops") == ([("ops/kernel.cpp", "copy-out-of-bounds")], [])
    tree("version = 2\nselect = 'too-many-cores'")
    assert errors(cli, "ops")[0] == [("ops/a.tiling.yaml", "too-many-cores")]


def test_a_file_with_no_version_is_told_what_it_inherits(cli, tree):
    tree("")
    found, [remark] = errors(cli, "ops")
    assert found == [("ops/kernel.cpp", "copy-out-of-bounds")]
    assert "ops/tilewright.toml inherits exclude, ignore, select, values from" in remark


def test_a_file_of_version_1_hides_no_more_than_it_did(cli, tree):
    tree("version = 1")
    assert errors(cli, "ops")[0] == [
        ("ops/a.tiling.yaml", "too-many-cores"),
        ("ops/kernel.cpp", "copy-out-of-bounds"),
        ("ops/old/a.tiling.yaml", "invalid-file"),
    ]


def test_inheritance_stops_at_a_root_and_at_the_top_of_a_repository(cli, tree, write):
    tree("root = true\nchip = '910b2'")
    assert "`rows` is not defined" in cli("lint", "ops")[2]
    tree("chip = '910b2'")
    assert cli("lint", "ops")[0] == 1
    assert "`rows` is not defined" in cli("lint", "ops", "--config", "ops/tilewright.toml")[2]
    write("ops/.git/HEAD", "")
    assert "`rows` is not defined" in cli("lint", "ops")[2]


def test_a_fault_in_a_file_above_is_reported_there(cli, tree, write):
    tree("")
    write("tilewright.toml", "run-host = true")
    status, _, error = cli("lint", "ops")
    assert status == 2
    assert error.startswith("error: tilewright.toml:1:1:")
    assert "give --run-host on the command line" in error


def test_a_value_varies_with_those_that_it_is_written_in():
    files = [{"path": "kernel.cpp", "text": KERNEL}]
    values = {"count": "align_up(half_rows * 2, 16)", "half_rows": "rows/2", "rows": "2..4096"}
    [finding] = tilewright.lint("910b2", files=files, values=values).findings
    assert (finding.rule, finding.message[:14]) == ("copy-out-of-bounds", "with rows=514:")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("n", 7),
        ("n-1", 6),
        ("(n + 1) × 2", 16),
        ("2**10 / n", 146),
        ("ceil_div(t.size, n) % 8", 7),
        ("min(x:bytes, 64*1024)", 32),
        ("n * 0.5", 3.5),
        ("1.5**2", 2.25),
        ("6.25**0.5", 2.5),
        ("2**-1", 0.5),
        ("1e-6", 1e-6),
        ("-3", -3),
        ("half", "half"),
        ("2-4", 2),
    ],
)
def test_expressions(text, value):
    values = Values({"it": text, "n": 7, "t.size": 100, "x:bytes": 32})
    assert values.completed({k: v[0] for k, v in values.choices.items()})["it"] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rwos * 2", "`rwos` is not defined; did you mean rows?"),
        ("rows *", "is not an expression"),
        ("rows(1)", "is not an expression"),
        ("64 / rows", "divides by zero with rows=0"),
        ("9**9**9", "does not fit in 64 bits"),
        ("9.5**999", "does not fit in 64 bits"),
        ("1e99 * 1e99 * 1e99 * 1e99", "does not fit in 64 bits"),
        ("(rows - 8)**0.5", "has a power that is not a real number with rows=0"),
        ("T * 2", "has a value that is not a number with T=half"),
        ("count + 1", "depends on itself"),
    ],
)
def test_a_bad_expression_names_its_cause(text, message):
    files = [{"path": "kernel.cpp", "text": KERNEL}]
    with pytest.raises(tilewright.InputError, match=r"values\.count") as raised:
        tilewright.lint("910b2", files=files, values={"count": text, "rows": 0, "T": "half"})
    assert message in str(raised.value)
