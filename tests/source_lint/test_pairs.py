"""Each folder holds a faulty kernel, its minimal repair and a model-labelled verdict."""

import json
from pathlib import Path

import pytest

CASES = sorted(Path(__file__).parent.glob("*/*/case.json"))


def test_the_pairs_are_found():
    assert len(CASES) == 106


@pytest.mark.parametrize("path", CASES, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_the_fault_is_found_and_its_repair_is_clean(lint_files, path):
    case = json.loads(path.read_text(encoding="utf-8"))
    headers = {h.name: h.read_text(encoding="utf-8") for h in path.parent.glob("*.h")}
    bad, good = (
        lint_files(
            {name: (path.parent / name).read_text(encoding="utf-8"), **headers},
            case["chip"],
            **case["values"],
        ).findings
        for name in ("bad.cpp", "good.cpp")
    )
    severities = [case["severity"]] if "severity" in case else ["error", "warning"]
    lines = {f.line for f in bad if f.rule == case["rule"] and f.severity in severities}
    assert lines & set(case["lines"])
    if path.parts[-3] == "traps":  # They are about other rules, and leave out their waits.
        good = [f for f in good if f.rule != "pipe-race"]
    assert [f for f in good if f.severity == "error" or f.rule == case["rule"]] == []
