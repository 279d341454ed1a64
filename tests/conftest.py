import os
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
# Hypothesis also draws constants from the modules that are loaded, and has no setting for that.
# Its examples would then depend on which tests ran before in the same process.
with suppress(ImportError):
    from hypothesis.internal.conjecture import providers

    providers.is_local_module_file = lambda _: False

TEST_VARIABLES = {"TILEWRIGHT_COPY_CASES", "TILEWRIGHT_LINT_ROUNDS", "TILEWRIGHT_SCREENSHOTS"}
COLOUR_VARIABLES = {"FORCE_COLOR", "GITHUB_ACTIONS", "PY_COLORS", "TTY_COMPATIBLE"}


def pytest_configure():
    """Give the tests and their child processes the same environment on every machine."""
    own_settings = {name for name in os.environ if name.startswith("TILEWRIGHT_")} - TEST_VARIABLES
    for name in own_settings | COLOUR_VARIABLES:
        os.environ.pop(name, None)
    # Otherwise a run of lint would depend on earlier tests, and on the speed of the machine.
    os.environ.update(TILEWRIGHT_NO_CACHE="1", TILEWRIGHT_JOBS="1", TILEWRIGHT_NO_PROGRESS="1")
    # With this variable, every child process would compile all the modules that it imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The test processes already use every core.
    for name in ("no_proxy", "NO_PROXY"):
        os.environ[name] = ",".join(filter(None, [os.environ.get(name), "127.0.0.1"]))


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == "not slow":
        terminalreporter.write_sep("=", "not run", yellow=True)
        terminalreporter.write_line(
            "The slow tests and the full matrices were left out. Run them with `make test-slow`."
        )


@pytest.fixture(scope="session")
def run_folder(request, tmp_path_factory):
    """A temporary folder that all the processes of this test run share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if hasattr(request.config, "workerinput") else own


@pytest.fixture(scope="session", autouse=True)
def cache_dir(run_folder):
    """All tests share their builds of host code, and no test uses the cache of the user."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILEWRIGHT_CACHE_DIR", str(run_folder / "cache"))
        yield run_folder / "cache"


@pytest.fixture(scope="session")
def api():
    """An HTTP client of the real application, in process."""
    from fastapi.testclient import TestClient

    from app.api.service import create_app

    with TestClient(create_app()) as client:
        yield client


@pytest.fixture(scope="session")
def server():
    """The real command `tilewright serve`, with a worker process."""
    from benchmarks.servers import serving

    with serving() as running:
        yield running


@pytest.fixture
def cli(capsys):
    """Run the command; gives (status, stdout, stderr)."""
    from app.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code or 0, *capsys.readouterr())

    return run
