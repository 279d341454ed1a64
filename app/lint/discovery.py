"""Find and read the files that the command line names, grouped by the settings that apply."""

from __future__ import annotations

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from app.limits import MAX_BODY_BYTES
from app.lint.config import Config, find_config, read_config
from app.lint.findings import SourceFile
from app.lint.source.includes import SOURCE_SUFFIXES, read_sources
from app.lint.tilings.names import TILING_SUFFIXES, is_tiling_file
from cost_model.errors import InputError

_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "site-packages")
_ASCEND_C = re.compile(rb"__aicore__|AscendC|kernel_operator|DataCopy")
_KINDS = "*.tiling.json, *.tiling.yaml or Ascend C source"


@dataclass(frozen=True)
class Batch:
    """Files that share their settings."""

    config: Config
    files: tuple[SourceFile, ...]


def find_batches(paths: Sequence[Path], flags: Config, config_file: Path | None) -> list[Batch]:
    """Raises InputError for a path that matches nothing, which must not pass for a clean run."""
    nearest = cache(lambda folder: config_file or find_config(folder) or find_config(Path()))
    read = cache(lambda file: (read_config(file) if file else Config()).under(flags))
    groups: dict[Path | None, dict[Path, Path]] = defaultdict(dict)
    for path in paths:
        found = [file for match in _matches(path) for file in _files(match)]
        sources = {file: nearest(file.parent) for file in found}
        kept = {
            file: source
            for file, source in sources.items()
            if not (source and _is_excluded(file, source.parent, read(source).exclude))
        }
        # A hook names every changed file, so one that is excluded is no mistake.
        if not kept and not path.is_file():
            raise InputError(str(path), f"holds nothing to lint; looked for {_KINDS}")
        for file, source in kept.items():
            groups[source].setdefault(file.resolve(), _as_shown(file))
    return [Batch(read(source), _read(list(files.values()))) for source, files in groups.items()]


def _matches(path: Path) -> list[Path]:
    """Expand a pattern that the shell left alone."""
    if path.exists():
        return [path]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(str(path), "no such file or directory")
    return matches


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        if is_tiling_file(path.name) or _is_source(path):
            return [path]
        raise InputError(str(path), f"is not a file that lint reads: {_KINDS}")
    files = list(_walk(path))
    sources = [file for file in files if _is_source(file)]
    has_kernels = any(_ASCEND_C.search(file.read_bytes()) for file in sources)
    tilings = [file for file in files if file.name.lower().endswith(TILING_SUFFIXES)]
    return tilings + sources if has_kernels else tilings


def _is_source(path: Path) -> bool:
    return path.suffix.lower() in SOURCE_SUFFIXES


def _walk(directory: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(directory, onerror=refuse):
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in _SKIPPED_FOLDERS)
        files = (Path(folder, name) for name in sorted(names) if name[0] != ".")
        yield from filter(Path.is_file, files)


def _is_excluded(file: Path, root: Path, patterns: Sequence[str]) -> bool:
    """A pattern names a path from `root`, or a file or folder anywhere below it."""
    relative = Path(os.path.relpath(file, root))
    places = [relative, *relative.parents[:-1]]
    names = [name for place in places for name in (place.as_posix(), place.name)]
    return any(fnmatch(name, Path(pattern).as_posix()) for pattern in patterns for name in names)


def _as_shown(file: Path) -> Path:
    """Relative to the working directory when inside it, as CI annotations need."""
    return file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file


def _read(files: list[Path]) -> tuple[SourceFile, ...]:
    tilings = [_read_tiling_file(file) for file in files if is_tiling_file(file.name)]
    return (*tilings, *read_sources(filter(_is_source, files)))


def _read_tiling_file(file: Path) -> SourceFile:
    if (size := file.stat().st_size) > MAX_BODY_BYTES:
        raise InputError(str(file), f"has {size} B; the limit is {MAX_BODY_BYTES}")
    # Only comments and names can hold other than ASCII, so another encoding changes no result.
    return SourceFile(path=file.as_posix(), text=file.read_bytes().decode("utf-8-sig", "replace"))
