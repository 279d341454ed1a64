"""The README's commands run, and print what it shows."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
SHOWN = dict(re.findall(r"```console\n\$ tilewright (.*?)\n(.*?)```", README, flags=re.DOTALL))
LISTED = re.findall(r"^tilewright (?!serve)(.*)$", README, flags=re.MULTILINE)


@pytest.mark.parametrize("command", [*SHOWN, *LISTED])
def test_a_command(cli, monkeypatch, tmp_path, command):
    if "--run-host" in command and not (shutil.which("g++") or shutil.which("clang++")):
        pytest.skip("there is no C++ compiler")
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", str(tmp_path))
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("COLUMNS", "100")
    status, printed, _ = cli(*shlex.split(command))
    assert status == 0
    lines = {line.rstrip() for line in printed.splitlines()}
    assert set(SHOWN.get(command, "").splitlines()) <= lines
