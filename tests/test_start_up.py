"""What runs on every commit or key press must not wait for the search or the server to load."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SLOW = {"optuna", "fastapi", "scipy", "httpx"}
MODEL = {"cost_model.workloads.catalog", "cost_model.search.study"}
PROBE = """
import atexit, sys
atexit.register(lambda: print("\\n", *sys.modules, file=sys.stderr))
from app.cli.main import main
main()
"""
CASES = ROOT / "tests/source_lint/cases"
HOST = {"tiling_key": 0, "block_dim": 8, "workspace_bytes": 0, "tiling_data": {}}


def imports_of(*arguments, status, prints="", **environment):
    """`-X importtime` would miss the modules that are loaded lazily."""
    done = subprocess.run(
        [sys.executable, "-c", PROBE, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=ROOT,
        env=os.environ | environment,
    )
    assert done.returncode == status, done.stderr[:2000]
    assert prints in done.stdout
    return set(done.stderr.splitlines()[-1].split())


@pytest.fixture
def slow_operator(tmp_path):
    """The example that has one buffer in each queue, with a case that needs no compiler."""
    folder = shutil.copytree(ROOT / "examples/operators/scaled_add", tmp_path / "scaled_add")
    x = {"shape": [8 * 65536], "dtype": "float16"}
    data = {"length": 8 * 65536, "perCore": 65536, "tileLength": 2048, "alpha": 1.0}
    case = {"inputs": [x, x], "outputs": [x], "host": HOST | {"tiling_data": data}}
    (folder / "cases.jsonl").write_text(json.dumps(case))
    (folder / "tilewright-ranges.yaml").write_text("version: 1\ncases: cases.jsonl\n")
    return folder


@pytest.mark.parametrize("command", [(), ("recommend",)])
def test_help_imports_not_even_the_model(command):
    imported = imports_of(*command, "--help", status=0)
    assert "typer" in imported
    assert not imported & {*SLOW, "numpy", "cost_model", "tree_sitter"}


def test_an_errors_only_lint_of_tilings_imports_no_search_server_or_parser():
    imported = imports_of("lint", "examples/tilings", "--select", "error", status=1)
    assert "numpy" in imported
    assert not imported & {*SLOW, "tree_sitter"}


def test_a_lint_of_source_imports_no_workloads_search_or_other_command():
    kernel = CASES / "buffer-overflow-1/bad.cpp"
    imported = imports_of("lint", kernel, "--chip", "910b2", status=1, prints="buffer-overflow")
    assert "tree_sitter" in imported
    unused = {"jinja2", "yaml", "rich.console", "multiprocessing", "app.cli.commands.inspect"}
    assert not imported & {*SLOW, *unused, *MODEL}


def test_a_case_with_a_speed_finding_imports_no_search_or_server(slow_operator):
    cases = ("--cases", slow_operator / "cases.jsonl")
    for command in (("lint", slow_operator), ("inspect", slow_operator, *cases)):
        imported = imports_of(*command, "--chip", "910b2", status=0, prints="[single-buffer]")
        assert "cost_model.pricing.total" in imported
        assert not imported & {*SLOW, *MODEL}


def test_a_cached_lint_imports_no_evaluator_rules_or_model(tmp_path):
    command = ("lint", CASES / "buffer-overflow-1/bad.cpp", "examples/tilings/add.tiling.json")
    settings = {"TILEWRIGHT_NO_CACHE": "0", "TILEWRIGHT_CACHE_DIR": str(tmp_path)}
    first, second = (
        imports_of(*command, "--chip", "910b2", "--select", "error", status=1, **settings)
        for _ in range(2)
    )
    heavy = {"numpy", "tree_sitter", "tilewright.reader.evaluator", "tilewright.linter.rules"}
    assert heavy <= first
    assert not second & {*heavy, *MODEL}
