"""Names for results: a hash of the inputs, and of the program that computes them."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path, PurePath

from pydantic import BaseModel

import cost_model
import tilewright

_PACKAGES = (*tilewright.__path__, *cost_model.__path__)


def key_of(*parts: object) -> str:
    """The same in every process. The order of a mapping counts, and 1, 1.0 and true differ."""
    return hashlib.sha256(json.dumps(parts, default=_plain).encode()).hexdigest()


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return type(value).__name__, [getattr(value, name) for name in type(value).model_fields]
    if is_dataclass(value):
        return type(value).__name__, [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be a part of a key")


def program_key() -> str:
    """It changes with Python, with the installed packages, and with any file of our own.

    A version number would miss edits to a checkout, and the times of the files differ after each
    installation in CI. So the contents are read.
    """
    own = hashlib.sha256()
    for package in _PACKAGES:
        for name, data in _files(package):
            own.update(os.fsencode(f"{name}\0{len(data)}\0"))
            own.update(data)
    return key_of(sys.version, sys.platform, _installed(), own.hexdigest())


def _files(package: str) -> Iterator[tuple[str, bytes]]:
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(name for name in names if name[0] != "."):
            path = f"{folder}/{name}"
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path takes longer)
                yield path.removeprefix(package), file.read()


def _installed() -> list[str]:
    """Each name holds a version. Reading the metadata itself would take much longer."""
    found: set[str] = set()
    for folder in filter(None, sys.path):
        with suppress(OSError):
            found.update(each.name for each in Path(folder).glob("*-info"))
    return sorted(found)
