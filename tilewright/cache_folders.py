"""Where Tilewright keeps what it can make again: host builds, and the results of lint."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_IN_PROJECT = ".tilewright_cache"
_BUILDS, _RESULTS = "host-builds", "lint-results"
_TAG = "CACHEDIR.TAG"
_MARKS = {
    ".gitignore": "# Tilewright made this folder. It is safe to delete.\n*\n",
    _TAG: "Signature: 8a477f597d28d172789f06886806bc55\n",
}


def builds_folder(chosen: Path | None) -> Path:
    """Never in the project by default: these files are run, so a checkout must not supply them."""
    top = chosen or _from_environment()
    top = top or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tilewright")
    return top.absolute() / _BUILDS


def results_folder(chosen: Path | None) -> Path:
    """In the working directory by default, because the paths in findings count from there."""
    return (chosen or _from_environment() or Path(_IN_PROJECT)).absolute() / _RESULTS


def create(folder: Path) -> None:
    """With the files that make git and backup programs skip it. A user's own folder gets none."""
    folder.mkdir(mode=0o700 if folder.name == _BUILDS else 0o777, parents=True, exist_ok=True)
    is_ours = folder.parent.name == _IN_PROJECT and not folder.parent.is_symlink()
    for marked in (folder.parent, folder) if is_ours else (folder,):
        for name, text in _MARKS.items():
            with suppress(OSError), (marked / name).open("x", encoding="utf-8") as file:
                file.write(text)


def is_cache(folder: str, names: Collection[str]) -> bool:
    """Whether a folder that holds files of these names is one of the two."""
    return _TAG in names and Path(folder).name in (_BUILDS, _RESULTS)


def _from_environment() -> Path | None:
    """A CI job sets the variable without a shell, so `~` is still in it."""
    chosen = os.environ.get("TILEWRIGHT_CACHE_DIR")
    return Path(os.path.expanduser(chosen)) if chosen else None  # noqa: PTH111 (it never raises)
