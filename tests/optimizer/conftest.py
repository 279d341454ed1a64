import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/operators/scaled_add"


@pytest.fixture
def example(tmp_path, tmp_path_factory, monkeypatch):
    """A copy of the example operator. All tests share its builds."""
    if not (shutil.which("g++") or shutil.which("clang++")):
        pytest.skip("there is no C++ compiler")
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "host-cache"))
    return Path(shutil.copytree(EXAMPLE, tmp_path / "my operators/scaled_add"))
