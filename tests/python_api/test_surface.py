"""The public names are those that are promised, and the manual describes them as they are."""

import inspect
import re
import typing
from pathlib import Path

import pytest

import cost_model
import tilewright
from cost_model.copies import PlanRequest
from tilewright.copies import CopyKeys

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/python.md").read_text(encoding="utf-8")
FUNCTIONS = [name for name in tilewright.__all__ if name.islower()]


def arguments_of(function):
    """As the manual writes them."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=inspect.Parameter.empty) for each in parameters]
    return str(inspect.Signature(bare)).replace("'", '"')


def test_the_package_shows_only_its_public_names():
    assert FUNCTIONS == [
        "estimate",
        "generate",
        "inspect",
        "lint",
        "optimize",
        "plan_copy",
        "recommend",
        "review",
        "table",
    ]
    for name in tilewright.__all__:
        assert getattr(tilewright, name).__name__ == name
    shown = {name for name, value in vars(tilewright).items() if not inspect.ismodule(value)}
    assert {name for name in shown if not name.startswith("_")} <= set(tilewright.__all__)
    assert (ROOT / "tilewright/py.typed").exists()


def test_type_checkers_see_the_same_names():
    stub = (ROOT / "tilewright/__init__.pyi").read_text(encoding="utf-8")
    assert sorted(re.findall(r'"(\w+)"', stub)) == sorted(tilewright.__all__)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_typed_and_documented(name):
    function = getattr(tilewright, name)
    hints = typing.get_type_hints(function)
    assert hints.keys() == {*inspect.signature(function).parameters, "return"}
    assert hints["return"] is getattr(tilewright, hints["return"].__name__)
    assert f"`tilewright.{name}{arguments_of(function)}`" in PAGE


@pytest.mark.parametrize("name", ["recommend", "estimate"])
def test_the_arguments_are_those_of_the_model(name):
    assert arguments_of(getattr(tilewright, name)) == arguments_of(getattr(cost_model, name))


def test_the_typed_keys_of_a_copy_are_those_of_the_route():
    assert {"chip", *CopyKeys.__annotations__} == PlanRequest.model_fields.keys()


def test_the_example_in_the_manual_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], {})
    printed = capsys.readouterr().out
    assert "slower-than-best" in printed
    assert "__global__" in printed
