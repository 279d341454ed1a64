import json
import shutil
from pathlib import Path

import pytest

import tilewright
from tests.marks import needs, slow

pytestmark = needs("g++")

EXAMPLES = Path(__file__).parents[2] / "examples" / "operators"
KEY_2 = "TILING_KEY_IS(2)"
COUNT = "total - i * t.tile"


def errors():
    return tilewright.lint(paths="ops", run_host=True, select=["error"]).findings


def test_a_sound_operator_passes_with_complete_coverage(cli, operator):
    arguments = ("lint", "ops", "--run-host", "--select", "error", "--fail-on-incomplete")
    status, out, _ = cli(*arguments, "--format", "json")
    report = json.loads(out)
    assert (status, report["findings"]) == (0, [])
    assert (report["coverage"]["complete"], report["coverage"]["copies_checked"]) == (True, 2)
    [ranges] = report["ranges"]
    assert ranges["shapes"] == 600
    assert 0 < ranges["refused"] < 300
    assert ranges["groups"] == ranges["groups_evaluated"] >= 8
    assert ranges["evaluations"] <= 40


@pytest.mark.parametrize(
    ("old", "new", "rule", "first"),
    [
        (KEY_2, "TILING_KEY_IS(3)", "tiling-key-unhandled", "[1,5001]"),
        slow("t.tile * sizeof(DTYPE_X))", "t.tile * 2)", "copy-out-of-bounds", "float32[1,601]"),
        slow("t.rows - first : t.rowsPerCore", "99 : t.rowsPerCore", "copy-out-of-bounds", "[5,1]"),
        slow(COUNT, f"{COUNT} + 99 * (total % t.tile == 0)", "copy-out-of-bounds", "[1,1200]"),
        (COUNT, f"{COUNT} + 999 * (i && total % t.tile == 1)", "copy-out-of-bounds", "[1,1201]"),
    ],
    ids=["key", "one type", "last core", "no tail", "tail of one"],
)
def test_a_fault_at_some_shapes_is_named_once_at_the_smallest(operator, old, new, rule, first):
    operator.edit(operator.kernel, old, new)
    found = errors()
    assert len({(finding.rule, finding.line) for finding in found}) == len(found)
    assert rule in {finding.rule for finding in found}
    for finding in (finding for finding in found if finding.rule == rule):
        assert finding.message.startswith("first at ")
        assert first in finding.message.partition(", ")[0]


def test_a_fault_of_the_host_has_its_line(operator):
    operator.add("build: {defines: TAKE_EMPTY}")
    [fault] = errors()
    assert (fault.rule, fault.line) == ("host-fault", 28)
    assert fault.path == "ops/row_copy/op_host/row_copy.cpp"
    assert "(rows=0, columns=0," in fault.message


def test_a_baseline_knows_a_finding_at_another_shape(cli, operator):
    operator.edit(operator.kernel, KEY_2, "TILING_KEY_IS(3)")
    operator.edit(operator.ranges, "evaluations: 40", "evaluations: 20")
    lint = ("lint", operator.kernel, "--run-host", "--select", "tiling-key-unhandled")
    status, out, _ = cli(*lint, "--format", "sarif")
    [run] = json.loads(out)["runs"]
    assert (status, [each["ruleId"] for each in run["results"]]) == (1, ["tiling-key-unhandled"])
    assert run["properties"]["ranges"][0]["shapes"] == 600
    assert cli(*lint, "--write-baseline", "known.json")[0] == 0
    operator.edit(operator.ranges, "0..9000", "7000..9000")
    operator.edit(operator.kernel, "using namespace", "\n\nusing namespace")
    status, out, _ = cli(*lint, "--baseline", "known.json")
    assert status == 0
    assert "The baseline hides 1" in out


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        (
            "[rows, columns]",
            "[rows, columns, 2]",
            1,
            "refused all 600 shapes; its most common message was",
        ),
        ("shapes: 600", "where: rows > 40", 1, "none meets `where`"),
        (
            "float32]",
            "int8]",
            0,
            "refused every shape with T=int8; its most common message was: int8 is not",
        ),
        ("evaluations: 40", "evaluations: 3", 0, "groups of shapes were not evaluated"),
    ],
)
def test_shapes_that_were_not_checked_are_reported(cli, operator, old, new, status, words):
    operator.edit(operator.ranges, old, new)
    lint = ("lint", "ops", "--run-host", "--select", "buffer-overflow")
    result = cli(*lint)
    assert result[0] == status
    assert "[shapes-unchecked]" in result[1]
    assert words in result[1]
    assert cli(*lint, "--ignore", "shapes-unchecked", "--fail-on-incomplete")[0] == 1


def test_a_case_that_does_not_fit_the_opdef_names_its_line(cli, operator):
    operator.add("attrs:\n  mdoe: fast\n")
    status, _, error = cli("lint", "ops", "--run-host")
    assert status == 2
    assert "tilewright-ranges.yaml:13:3: attrs.mdoe: is unknown; RowCopy has mode" in error


def test_a_failed_build_loses_no_other_operator(cli, operator):
    shutil.copytree(operator.folder, "ops/broken")
    Path("ops/broken/op_host/row_copy.cpp").write_text('#include "absent.h"\nIMPL_OP_OPTILING(A);')
    operator.edit(operator.ranges, "0..9000", "8")
    status, out, error = cli("lint", "ops", "--run-host", "--select", "error")
    assert status == 2
    assert error.startswith("error: ops/broken/tilewright-ranges.yaml:1:1:")
    assert "absent.h" in error
    assert "ran the host for 82 shapes" in out


def test_saved_cases_need_no_compiler_and_are_decided_again_with_one(cli, operator, monkeypatch):
    saved = operator.folder / "cases.jsonl"
    shapes = ("--input", "2,6000:half", "--input", "2:int32")
    assert cli(
        "inspect", operator.folder, "--chip", "910b2", "--run-host", *shapes, "--save", saved
    )
    saved.write_text(saved.read_text().replace('"tiling_key":2', '"tiling_key":7'))
    operator.ranges.write_text("chip: 910b2\ncases: cases.jsonl\n")
    assert errors() == ()
    monkeypatch.setenv("CXX", "no-such-compiler")
    [finding] = tilewright.lint(paths="ops", select=["error"]).findings
    assert finding.message.startswith("at float16[2,6000], int32[2] (cases.jsonl:1): the host sets")


def test_a_first_file_in_another_place_is_not_taken_for_one_that_lint_reads(cli, operator):
    write = ("ranges", operator.kernel, "--chip", "910b2", "--run-host", "--format", "json")
    reply = json.loads(cli(*write, "--out", "other.yaml")[1])
    assert (reply["path"], "Move it there" in reply["notes"][-1]) == ("other.yaml", True)
    operator.ranges.unlink()
    reply = json.loads(cli(*write)[1])
    assert operator.ranges.samefile(reply["path"])
    assert "Move it there" not in reply["notes"][-1]


def test_the_first_file_is_written_from_the_opdef_and_lints(cli, operator):
    write = ("ranges", operator.folder, "--chip", "910b2")
    assert "add --run-host" in cli(*write)[2]
    before = operator.ranges.read_text()
    assert "--force" in cli(*write, "--run-host")[2]
    assert operator.ranges.read_text() == before
    status, _, remarks = cli(*write, "--run-host", "--force", "-D", "UNUSED=1")
    assert status == 0
    assert "their values are guesses: mode" in remarks
    text = operator.ranges.read_text()
    assert "{name: x, shape: [rows, columns], dtype: T}" in text
    assert "{name: tags, shape: [rows], dtype: int32}" in text
    assert "build: {defines: [UNUSED=1]}" in text
    operator.add("chip: 910b2\nshapes: 200\nevaluations: 20\n")
    assert cli("lint", "ops", "--run-host", "--select", "error", "--fail-on-incomplete")[0] == 0


@pytest.mark.parametrize("name", ["row_scale", "leaky_relu"])
@pytest.mark.slow
def test_the_examples_pass(cli, tmp_path, name):
    folder = shutil.copytree(EXAMPLES, tmp_path / "operators") / name
    with (folder / "tilewright-ranges.yaml").open("a") as file:
        file.write("shapes: 300\nevaluations: 16\n")
    assert cli("lint", folder, "--chip", "910b2", "--run-host", "--fail-on-incomplete")[0] == 0
