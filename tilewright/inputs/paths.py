"""The paths that a function of the Python API is given."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from pydantic import TypeAdapter

from cost_model.answers import short_errors

Paths: TypeAlias = str | PathLike[str] | Iterable[str | PathLike[str]]


def read_paths(paths: Paths, field: str = "paths") -> list[Path]:
    """One path, or several."""
    with short_errors(field):
        listed = [paths] if isinstance(paths, str | PathLike) else paths
        return TypeAdapter(list[Path]).validate_python(listed)
