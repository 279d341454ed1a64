"""Which tests run where: the slow ones in `make test-slow`, and none without its programs."""

import shutil

import pytest


def slow(*values, **options):
    """Parameters of a test that `make test` leaves out."""
    return pytest.param(*values, marks=pytest.mark.slow, **options)


def slow_except(values, *quick):
    """Parameters of a test, of which `make test` runs only the quick ones."""
    assert all(each in values for each in quick), "a quick value is not among the values"
    return [value if value in quick else slow(value) for value in values]


def needs(*programs):
    """A mark that skips a test, unless each of the programs is installed."""
    reason = _missing(programs)
    return pytest.mark.skipif(bool(reason), reason=reason)


def require(*programs):
    """The same as `needs`, inside a fixture or a test."""
    __tracebackhide__ = True  # The summary then gives the line of the caller.
    if reason := _missing(programs):
        pytest.skip(reason)


def _missing(programs):
    names = [name for name in programs if not shutil.which(name)]
    return f"needs {' and '.join(names)} on PATH" if names else ""
