"""What runs on every commit or key press must not wait for the search or the server to load."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SLOW = {"optuna", "fastapi", "scipy", "httpx"}


def imports_of(*arguments, status):
    code = f"from app.cli.main import main; main({list(map(str, arguments))})"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code], capture_output=True, text=True, cwd=ROOT
    )
    assert done.returncode == status, done.stderr[-2000:]
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("command", [(), ("recommend",)])
def test_help_imports_not_even_the_model(command):
    imported = imports_of(*command, "--help", status=0)
    assert "typer" in imported
    assert not imported & {*SLOW, "numpy", "cost_model", "tree_sitter"}


def test_an_errors_only_lint_of_tilings_imports_no_search_server_or_parser():
    imported = imports_of("lint", "examples/tilings", "--select", "error", status=1)
    assert "numpy" in imported
    assert not imported & {*SLOW, "tree_sitter"}


def test_an_errors_only_lint_of_source_imports_no_search_or_server():
    kernel = "tests/source_lint/cases/buffer-overflow-1/bad.cpp"
    imported = imports_of("lint", kernel, "--chip", "910b2", "--select", "error", status=1)
    assert "tree_sitter" in imported
    assert not imported & SLOW
