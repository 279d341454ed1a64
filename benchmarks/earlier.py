"""An earlier commit of the project, so that a benchmark can measure both in one run."""

from __future__ import annotations

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
RELEASE_0_1_0 = "845e4fe"


@contextmanager
def checkout(commit: str = RELEASE_0_1_0) -> Iterator[Path]:
    """A temporary folder with the files of that commit. It needs the project's git history."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        yield Path(folder)


def python_in(tree: Path, *arguments: str | Path) -> str:
    """What Python prints when it imports the packages of `tree` and not the installed ones."""
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(tree)}
    return subprocess.run(
        command, cwd=tree, env=environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@contextmanager
def answering(tree: Path, script: str | Path) -> Iterator[Callable[[str], str]]:
    """As `python_in`, for a script that stays running and answers each line with one line."""
    environment = os.environ | {"PYTHONPATH": str(tree)}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, str(script)], cwd=tree, env=environment, stdin=pipe, stdout=pipe, text=True
    ) as process:

        def answer(line: str) -> str:
            assert process.stdin and process.stdout
            print(line, file=process.stdin, flush=True)
            return process.stdout.readline()

        yield answer
