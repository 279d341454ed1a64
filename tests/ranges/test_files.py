"""Nothing here needs a compiler."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import tilewright
from tests.marks import needs
from tilewright.inputs import SourceFile
from tilewright.ranges.file import RangesFile

CASE = {
    "inputs": [{"shape": [2, 64], "dtype": "half"}, {"shape": [2], "dtype": "int32"}],
    "outputs": [{"shape": [2, 64], "dtype": "half"}],
    "host": {
        "tiling_key": 1,
        "block_dim": 2,
        "workspace_bytes": 0,
        "tiling_data": {"rows": 2, "columns": 64, "rowsPerCore": 1, "tile": 1200},
    },
}


def read(text, name="tilewright-ranges.yaml"):
    return RangesFile(SourceFile(path=name, text=text))


def case_of(text, **values):
    file = read(text)
    assert file.problems == []
    [(family, _, _)] = file.families
    return family.case_at(tuple(values.get(k, it.values[0]) for k, it in family.symbols.items()))


@pytest.mark.parametrize(
    "shape",
    [
        "[n, 2 * n, min(n, 4), 16]",
        "'n, 2*n, min(n, 4), 16'",
        "(n，twice，4，16..32:16)",
        "[n, twice, align_down(n, 4), [16, 64]]",
        "\n      - n\n      - n+n  # 两倍\n      - 2**2\n      - 16~99",
    ],
)
def test_a_shape_is_read_as_people_write_it(shape):
    text = f"symbols: {{n: 1-8, twice: n * 2}}\nwhere: twice > 0\ninputs:\n  - dtype: FP16\n    shape: {shape}\n"  # noqa: E501
    [tensor] = case_of("\ufeff" + text.replace("\n", "\r\n"), n=5).inputs
    assert (tensor.shape, tensor.dtype) == ((5, 10, 4, 16), "float16")


def test_attributes_values_lists_and_optional_inputs():
    text = """
symbols: {k: 1..8, axes: [[0], [0, 1]], mode: [sum, mean], step: 64 / k}
inputs:
  - [{shape: [k], dtype: half}, {shape: [], dtype: half}]
  - null
  - {name: size, shape: [2], dtype: int64, value: [k, step], optional: true}
attrs: {axes: axes, reduction: mode, top: k - 1, layout: BSND, pads: [0, k], eps: 1e-6}
"""
    case = case_of(text, k=4, axes=(0, 1), mode="mean", **{"size present": True})
    assert case.summary == "(float16[4], float16[]), none, int64[2]"
    assert case.inputs[2].value == (4, 16)
    attrs = {"axes": (0, 1), "reduction": "mean", "top": 3, "layout": "BSND", "pads": (0, 4)}
    assert case.attrs == attrs | {"eps": 1e-6}
    assert case_of(text).inputs[2] is None


def test_where_rules_a_point_out_before_it_divides():
    text = (
        "symbols: {n: 0..4, m: 8 / n}\nwhere: [n > 0 && m < 8]\ninputs: [{shape: m, dtype: half}]"
    )
    assert [case_of(text, n=n) and case_of(text, n=n).summary for n in (0, 1, 2)] == [
        None,
        None,
        "float16[4]",
    ]


def test_text_that_only_looks_like_a_range_and_shapes_that_no_chip_holds():
    text = """
symbols: {n: 1..65536}
inputs: [{shape: [n, n, n], dtype: half}, {shape: 8x16, dtype: half}, {shape: "[]", dtype: half}]
attrs: {equation: "...ij,jk->ik"}
"""
    assert case_of(text).summary == "float16[1,1,1], float16[8,16], float16[]"
    assert case_of(text).attrs == {"equation": "...ij,jk->ik"}
    assert case_of(text, n=65536) is None


def test_json_with_comments_is_read():
    text = '{\n\t// sizes\n\t"inputs": [{"shape": ["1..9"], "dtype": "half"}]\n}'
    assert len(read(text, "tilewright-ranges.json").families) == 1


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("version: 1", "version: 2", 1, "version"),
        ("910b2", "910x", 2, "910x"),
        ("symbols:", "symbol:", 3, "did you mean symbols?"),
        ("0..40", "40..0", 4, "the range '40..0' is empty"),
        ("0..9000", "1..rows", 5, "a range cannot depend on `rows`"),
        ("0..9000", "columns + rows", 5, "depends on itself"),
        ("  T:", "  alpha: [1, 2]\n  T:", 6, "symbols.alpha: is not used"),
        ("  T:", "\tT:", 6, "indented with spaces, not tabs"),
        ("[rows, columns]", "[rows, colums]", 8, "did you mean columns?"),
        ("[rows, columns]", "[-1, rows, columns]", 8, "for a dynamic axis, write a range"),
        ("[rows, columns]", "[rows - 50, columns]", 8, "(with rows="),
        ("dtype: int32", "dtype: int33", 9, "int33"),
        ("dtype: int32", "type: int32", 9, "did you mean dtype?"),
        ("shapes: 600", "entries: [{inputs: []}]", 7, "inputs: unknown key"),
        ("shapes: 600", "shapes: 0", 10, "shapes"),
        ("shapes: 600", "cases: absent.jsonl", 10, "there is no file absent.jsonl"),
        ("shapes: 600", "cases:\n- {inputs: [{shape: [1]}]}", 11, "dtype"),
        ("shapes: 600", "---\nshapes: 600", 11, "is a second YAML document"),
    ],
)
def test_an_error_names_its_line_and_cause(cli, operator, old, new, line, words):
    operator.edit(operator.ranges, old, new)
    status, _, error = cli("lint", "ops")
    assert status == 2
    assert error.startswith(f"error: {operator.ranges}:{line}:")
    assert words in error


@pytest.mark.parametrize(
    "text", [b"", b"version: 1", b"[1]", b"symbols: 3", "version: 1".encode("utf-16")]
)
def test_a_file_with_nothing_to_check_is_refused(cli, operator, text):
    operator.ranges.write_bytes(text)
    assert cli("lint", "ops", "--chip", "910b2")[0] == 2


def test_ranges_without_run_host_fail_and_compile_nothing(cli, operator, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", "cache")
    status, out, _ = cli("lint", "ops", "--select", "buffer-overflow")
    assert status == 1
    assert "error[shapes-unchecked] these shapes were not checked" in out
    assert not Path("cache").exists()
    assert cli("lint", "ops", "--ignore", "shapes-unchecked")[0] == 0
    assert cli("lint", "ops", "--ignore", "shapes-unchecked", "--fail-on-incomplete")[0] == 1


def test_an_operator_with_no_ranges_file_fails_only_with_run_host(cli, operator):
    operator.ranges.unlink()
    assert cli("lint", "ops", "--chip", "910b2")[0] == 0
    status, out, _ = cli("lint", "ops", "--chip", "910b2", "--run-host")
    assert status == 1
    assert f"{operator.ranges}:1:1: error[shapes-unchecked] is missing" in out


SHARED_HEADER = """template <class T> __aicore__ inline void Load(AscendC::LocalTensor<T> to,
    AscendC::GlobalTensor<T> from, uint32_t count) { AscendC::DataCopy(to, from, count); }"""


@pytest.fixture
def repository(operator):
    """An operator with a saved case and no chip, and a shared header that it does not include."""
    operator.ranges.write_text(f"cases:\n  - {json.dumps(CASE)}\n")
    Path("common/include/kernel").mkdir(parents=True)
    Path("common/include/kernel/util.h").write_text(SHARED_HEADER)
    return operator


@needs("g++")
@pytest.mark.parametrize("job", ["github-actions.yml", "gitlab-ci.yml"])
def test_the_example_jobs_work_as_they_are_copied(cli, repository, job):
    text = (Path(__file__).parents[2] / "examples/ci" / job).read_text()
    command = shlex.split(re.search(r"(?m)^ *- (?:run: )?tilewright (lint .*)", text)[1])
    shutil.copytree(repository.folder, "ops/other", ignore=shutil.ignore_patterns("*.yaml"))
    assert cli(*command)[0] == 0
    repository.edit(
        repository.kernel, "    GET_TILING_DATA", "    Unknown(x);\n    GET_TILING_DATA"
    )
    assert cli(*command)[0] == 1


def test_shared_headers_are_not_kernels_beside_an_operator(cli, repository):
    run = ("--chip", "910b2", "--fail-on-incomplete")
    status, out, errors = cli("lint", ".", *run)
    assert status == 0
    assert "1 source file(s), such as common/include/kernel/util.h" in out + errors
    assert cli("lint", ".", "common/include/kernel/util.h", *run)[0] == 1
    Path("common/include/kernel/run.cpp").write_text("__global__ __aicore__ void run() {}")
    assert cli("lint", ".", *run)[0] == 1


def test_the_unit_tests_of_an_operator_are_not_another_operator(operator):
    shutil.copytree(operator.folder, "ut", ignore=shutil.ignore_patterns("*.yaml"))
    shutil.move("ut", operator.folder / "tests" / "ut")
    operator.ranges.unlink()
    report = tilewright.lint("910b2", paths="ops", run_host=True, select=["error"])
    assert [finding.path for finding in report.findings] == [str(operator.ranges)]
    assert report.coverage.copies_seen == 2


def test_a_case_with_its_host_is_checked_and_the_settings_do_not_replace_its_values(cli, operator):
    Path("tilewright.toml").write_text("fail-on-incomplete = true\nvalues.blockDim = 48")
    operator.ranges.write_text(f"chip: 910b2\ncases:\n  - {json.dumps(CASE)}\n")
    assert cli("lint", "ops")[0] == 0
    operator.edit(operator.ranges, ', "tile": 1200', "")
    status, out, error = cli("lint", "ops")
    assert status == 1
    assert "(case 1)" in out
    assert "`tile`" in error
    operator.add("values: {tile: 32 * 2}")
    assert cli("lint", "ops")[0] == 0


def test_incomplete_coverage_of_plain_source_fails_on_request(cli, operator):
    lint = ("lint", operator.kernel, "--chip", "910b2", "--select", "error")
    assert cli(*lint)[0] == 0
    status, _, error = cli(*lint, "--fail-on-incomplete")
    assert status == 1
    assert "The coverage of kernel source is incomplete" in error
    values = {**CASE["host"]["tiling_data"], "blockDim": 2, "DTYPE_X": "half"}
    given = [f"--value={name}={value}" for name, value in values.items()]
    assert cli(*lint, "--fail-on-incomplete", *given)[0] == 0


def test_texts_are_never_compiled(operator):
    files = [{"path": operator.ranges.name, "text": operator.ranges.read_text()}]
    with pytest.raises(tilewright.InputError, match="is a ranges file"):
        tilewright.lint("910b2", files=files)
    with pytest.raises(tilewright.InputError, match="needs `paths`"):
        tilewright.lint("910b2", files=files, run_host=True)
