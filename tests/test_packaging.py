"""An installed copy has all that the checkout has, and declares what it imports."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
FILES = [
    path
    for package in PACKAGES
    for path in (ROOT / package).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
]
IMPORT = re.compile(r"^ *(?:from (\w+)[\w.]* import [\w(]|import (\w+)[\w.]*(?: as \w+)?$)", re.M)
PART_OF = {"pydantic-core": "pydantic"}
"""pydantic pins the exact version of its core."""
USED_AS_DATA = {"fastapi-offline"}


def plain(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_the_wheel_has_every_file_of_the_packages():
    """A pattern in .gitignore, such as `build/`, also keeps files out of the wheel."""
    wheel = pytest.importorskip("hatchling.builders.wheel")
    included = {Path(each.path) for each in wheel.WheelBuilder(str(ROOT)).recurse_included_files()}
    assert {".h", ".j2", ".js", ".pyi", ".toml", ".typed"} <= {path.suffix for path in FILES}
    assert set(FILES) - included == set()


def test_the_dependencies_are_those_that_are_imported():
    texts = (path.read_text("utf-8") for path in FILES if path.suffix == ".py")
    modules = {first or second for text in texts for first, second in IMPORT.findall(text)}
    distributions = packages_distributions()
    names = {plain(distributions[it][0]) for it in modules - {*PACKAGES, *sys.stdlib_module_names}}
    project = PYPROJECT["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["plots"]]
    assert sorted(map(plain, declared)) == sorted({PART_OF.get(n, n) for n in names} | USED_AS_DATA)


def test_the_image_gets_every_package():
    dockerfile, ignored = (
        (ROOT / name).read_text("utf-8") for name in ("Dockerfile", ".dockerignore")
    )
    for package in PACKAGES:
        assert f"COPY {package} {package}\n" in dockerfile
        assert f"!{package}\n" in ignored
