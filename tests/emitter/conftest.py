import fcntl

import pytest

from tests.emitter.harness import build_standin
from tests.marks import require


@pytest.fixture(scope="session")
def standin(run_folder, tmp_path_factory):
    """The compiled stand-in for the Ascend C runtime. One process builds it for all."""
    require("g++")
    library = run_folder / "libstandin.so"
    with (run_folder / "standin.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            build_standin(tmp_path_factory.mktemp("standin")).rename(library)
    return library
