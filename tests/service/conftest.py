import pytest

from benchmarks.servers import serving


@pytest.fixture(scope="session")
def server():
    """The real command, with a worker process."""
    with serving() as running:
        yield running
