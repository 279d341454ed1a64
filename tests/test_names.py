"""A central term of the design is the name of one class."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
TERMS = (
    *("Case", "Chip", "Estimate", "Finding", "Gap", "Launch", "Operator", "Program", "Rule"),
    *("Sources", "Summary", "Tiling", "Touch", "Walk", "Work"),
)


def test_no_two_classes_share_a_central_name():
    classes = Counter(
        name
        for package in ("app", "tilewright", "cost_model")
        for file in (ROOT / package).rglob("*.py")
        for name in re.findall(r"(?m)^class (\w+)", file.read_text(encoding="utf-8"))
    )
    assert {term: classes[term] for term in TERMS} == dict.fromkeys(TERMS, 1)
