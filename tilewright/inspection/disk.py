"""Gather an operator's files from disk."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cost_model.errors import InputError
from tilewright.host import is_operator
from tilewright.inspection.operator import Signature, is_host_file, written_signature
from tilewright.linter import SOURCE_SUFFIXES, SourceFile, read_file, read_sources

_PARTS = ("op_host", "op_kernel")
_PASSED_OVER = ("op_api", "tests", "test", "examples", "build", "build_out")


class OperatorFiles(NamedTuple):
    folder: Path
    files: list[SourceFile]
    has_host: bool

    @property
    def signature(self) -> Signature | None:
        return written_signature({f.path: f.text for f in self.files if is_host_file(f.path)})


def read_operator(path: Path, include_dirs: Sequence[Path] = ()) -> OperatorFiles:
    """An operator's folder, or a file or a folder of kernel source, with the headers it needs."""
    path.stat()
    for include in include_dirs:
        if not include.is_dir():
            raise InputError("include_dirs", f"{include} is not a folder")
    if path.is_file():
        return OperatorFiles(path.parent, read_sources([path], include_dirs=include_dirs), False)
    folder = Path(os.path.normpath(path / "..")) if path.resolve().name in _PARTS else path
    kernel = folder / "op_kernel"
    has_host = is_operator(folder)
    paths = list(_sources_under(kernel if has_host or kernel.is_dir() else folder))
    if not paths:
        raise InputError(
            str(path), "has no kernel source; name a folder that has op_kernel, or a source file"
        )
    files = {file.path: file for file in read_sources(paths, include_dirs=include_dirs)}
    for file in map(read_file, _sources_under(folder / "op_host")):
        files.setdefault(file.path, file)
    return OperatorFiles(folder, list(files.values()), has_host)


def _sources_under(top: Path) -> Iterator[Path]:
    for folder, children, names in os.walk(top):
        children[:] = sorted(c for c in children if c not in _PASSED_OVER and c[0] != ".")
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(SOURCE_SUFFIXES))
