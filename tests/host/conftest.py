import shutil
from pathlib import Path

import pytest

from cost_model.chips import find_chip
from tests.marks import require
from tilewright.host import build_host

EXAMPLES = Path(__file__).parents[2] / "examples" / "operators"


@pytest.fixture(scope="session")
def build(cache_dir):
    """Build an example by its name, a test operator by its name, or any folder."""
    require("g++")

    def run(folder, chip="910b2", **options):
        places = (EXAMPLES / folder, Path(__file__).parent / "operators" / folder)
        found = next(filter(Path.exists, places), folder)
        return build_host(found, find_chip(chip), cache_dir=cache_dir, **options)

    return run


@pytest.fixture
def examples(tmp_path):
    """A copy of the examples, to edit."""
    return Path(shutil.copytree(EXAMPLES, tmp_path / "my operators"))
