"""Gather an operator's files from disk."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cost_model.errors import InputError
from tilewright.conventions import OPERATOR_FOLDERS
from tilewright.host import is_operator
from tilewright.inputs import SourceFile
from tilewright.inspection.operator import Signature, is_host_file, written_signature
from tilewright.linter import SOURCE_SUFFIXES, operator_above, read_file, read_sources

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
    folder = _operator_folder(path)
    is_kernel_file = path.is_file() and not is_host_file(os.path.relpath(path, folder))
    has_host = is_operator(folder) and not is_kernel_file
    paths = [path] if is_kernel_file else _kernel_sources(folder, path)
    files = {file.path: file for file in read_sources(paths, include_dirs=include_dirs)}
    for file in map(read_file, _sources_under(folder / "op_host")):
        files.setdefault(file.path, file)
    return OperatorFiles(folder, list(files.values()), has_host)


def _operator_folder(path: Path) -> Path:
    """Return the folder of the operator that contains `path`.

    If there is none, return `path` or its folder.
    """
    if path.is_dir():
        return (
            Path(os.path.normpath(path / "..")) if path.resolve().name in OPERATOR_FOLDERS else path
        )
    return operator_above(path.parent) or path.parent


def _kernel_sources(folder: Path, named: Path) -> list[Path]:
    kernel = folder / "op_kernel"
    top = kernel if is_operator(folder) or kernel.is_dir() else folder
    if not (paths := list(_sources_under(top))):
        raise InputError(
            str(named), "has no kernel source; name a folder that has op_kernel, or a source file"
        )
    inside = (path.relative_to(top).as_posix().partition("/op_kernel/") for path in paths)
    operators = list(dict.fromkeys(name for name, found, _ in inside if found))
    if top == folder and operators[1:]:
        raise InputError(
            str(named), f"has {len(operators)} operators; name one, such as {top / operators[0]}"
        )
    return paths


def _sources_under(top: Path) -> Iterator[Path]:
    for folder, children, names in os.walk(top):
        children[:] = sorted(c for c in children if c not in _PASSED_OVER and c[0] != ".")
        # Archives from macOS and editors' locks have hidden files with the suffix of a source.
        shown = (name for name in sorted(names) if name[0] != ".")
        yield from (Path(folder, name) for name in shown if name.lower().endswith(SOURCE_SUFFIXES))
