"""Importing and using the API leaves a fresh process as it was."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.load import KERNEL

ROOT = Path(__file__).parents[2]

FIRST_USE = """
import gc, logging, os, random, signal, sys, warnings
import numpy, optuna, scipy.sparse, scipy.special  # What their own import does is not ours.

def state():
    loggers = logging.root.manager.loggerDict.values()
    return (
        optuna.logging.get_verbosity(),
        logging.root.level,
        list(logging.root.handlers),
        [each.name for each in loggers if getattr(each, "filters", None)],
        (gc.get_threshold(), gc.isenabled(), gc.get_freeze_count()),
        sys.getrecursionlimit(),
        dict(os.environ),
        list(warnings.filters),
        numpy.geterr(),
        random.getstate(),
        numpy.random.get_state()[1].tolist(),
        [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)],
    )

before = state()
import tilewright, tilewright.hardware.tuning
add = {"op": "add", "shape": [64, 1024], "dtype": "half"}
tilewright.recommend("910b2", add)
tilewright.recommend("910b2", {"op": "matmul", "m": 512, "n": 512, "k": 512, "dtype": "half"})
tilewright.generate("910b2", add)
gc.set_threshold = None  # Not even for the time of a call.
tilewright.lint("910b2", files=[{"path": "k.cpp", "text": sys.argv[1]}], values={"n": 1000})
changes = [(old, new) for old, new in zip(before, state()) if old != new]
assert not changes, changes
optuna.create_study(study_name="the user's")
"""

LARGEST_RISE = """
import tracemalloc
import numpy
tracemalloc.start()
import tilewright
tilewright.estimate(
    "910b2", {"op": "add", "shape": [4096], "dtype": "half"}, {"tile": [256], "cores": 8}
)
held_bytes, peak_bytes = tracemalloc.get_traced_memory()
print(peak_bytes - held_bytes)
"""


def run(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr[-2000:]
    return done


def test_first_use_changes_no_setting_and_prints_nothing():
    done = run(FIRST_USE, KERNEL)
    assert done.stdout == ""
    (line,) = done.stderr.splitlines()
    assert "the user's" in line


@pytest.mark.slow
def test_first_use_allocates_no_large_block():
    assert int(run(LARGEST_RISE).stdout) < 4 * 2**20


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import tilewright", {"numpy", "pydantic", "cost_model"}),
        ("from tilewright import estimate", {"optuna", "scipy", "tree_sitter", "jinja2", "typer"}),
    ],
)
def test_only_what_is_used_is_imported(code, unwanted):
    assert not unwanted & set(run(f"{code}; import sys; print(*sys.modules)").stdout.split())
