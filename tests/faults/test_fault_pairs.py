"""Model-labelled pairs, each of the kind of a public bug (`after`), with none of its code.

A kernel pair has values, and an operator pair has a case, at which `bad` raises the rule.
"""

import json
import shutil
from pathlib import Path

import pytest

import tilewright
from tests.marks import needs

PAIRS = {
    path.parent: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).parent.glob("pairs/*/case.json"))
}


def pairs_with(key):
    found = [folder for folder, pair in PAIRS.items() if key in pair]
    assert len(found) == 4
    return pytest.mark.parametrize("folder", found, ids=lambda folder: folder.name)


def alarms(report, rule):
    return [f for f in report.findings if f.severity == "error" or f.rule == rule]


@pairs_with("values")
def test_a_kernel(folder):
    pair = PAIRS[folder]

    def found(name, values):
        reply = tilewright.inspect(pair["chip"], folder / name, values=pair[values])
        return alarms(reply.cases[0], pair["rule"])

    (finding,) = found("bad.cpp", "values")
    assert finding.rule == pair["rule"]
    assert finding.line in pair["lines"]
    assert found("bad.cpp", "clean_values") == found("good.cpp", "values") == []


@needs("g++")
@pairs_with("case")
def test_an_operator(folder):
    pair = PAIRS[folder]
    cases = [pair["case"], *pair["clean_cases"]]
    bad, good = (
        tilewright.inspect(pair["chip"], folder / name, cases=cases, run_host=True).cases
        for name in ("bad", "good")
    )
    assert {f.rule for f in alarms(bad[0], pair["rule"])} == {pair["rule"]}
    assert [f for report in (*bad[1:], *good) for f in alarms(report, pair["rule"])] == []


@needs("g++")
def test_a_setter_of_tiling_data_that_is_given_too_much(tmp_path):
    folder = Path(
        shutil.copytree(Path(__file__).parent / "pairs/key-without-branch/good", tmp_path / "op")
    )
    header = folder / "op_host/keyed_clone_tiling.h"
    header.write_text(header.read_text("utf-8").replace("uint64_t, t", "uint16_t, t"), "utf-8")
    pair = PAIRS[Path(__file__).parent / "pairs/key-without-branch"]
    (report,) = tilewright.inspect(pair["chip"], folder, cases=[pair["case"]], run_host=True).cases
    assert [(each.value, each.type) for each in report.host.narrowed] == [(2**20, "uint16_t")]
    (finding,) = (f for f in report.findings if f.rule == "value-narrowed")
    assert "1048576 becomes 0 in the uint16_t field" in finding.message
