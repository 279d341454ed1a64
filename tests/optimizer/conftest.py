import shutil
from pathlib import Path

import pytest

from tests.marks import require

EXAMPLE = Path(__file__).parents[2] / "examples/operators/scaled_add"


@pytest.fixture
def example(tmp_path):
    """A copy of the example operator."""
    require("g++")
    return Path(shutil.copytree(EXAMPLE, tmp_path / "my operators/scaled_add"))
