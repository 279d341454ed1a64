import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def api():
    """An HTTP client of the real application, in process."""
    from fastapi.testclient import TestClient

    from app.api.service import create_app

    with TestClient(create_app()) as client:
        yield client


@pytest.fixture
def cli(capsys):
    """Run the command; gives (status, stdout, stderr)."""
    from app.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code or 0, *capsys.readouterr())

    return run
