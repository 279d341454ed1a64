"""Which findings stop a change of constants from being advised."""

import pytest

from tilewright.linter import Finding
from tilewright.optimizer.verdicts import is_harmful


@pytest.mark.parametrize(
    ("rule", "harms"),
    [("mergeable-copies", False), ("small-transfer", False), ("uninitialised-read", True)],
)
def test_a_warning_about_speed_does_no_harm_even_with_no_saving(rule, harms):
    assert is_harmful(Finding(rule=rule, severity="warning", message="")) == harms
