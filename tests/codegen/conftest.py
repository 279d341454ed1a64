import shutil

import pytest

from tests.codegen.harness import build_standin


@pytest.fixture(scope="session")
def standin(tmp_path_factory):
    """The compiled stand-in for the Ascend C runtime."""
    if not shutil.which("g++"):
        pytest.skip("g++ is not installed, so generated kernels cannot be run")
    return build_standin(tmp_path_factory.mktemp("standin"))
