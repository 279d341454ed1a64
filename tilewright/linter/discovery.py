"""Find and read the files that the command line names, grouped by the settings that apply."""

from __future__ import annotations

import glob
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from cost_model.errors import InputError
from tilewright.linter.config import Config
from tilewright.linter.config_files import Settings, as_shown, find_config, read_settings
from tilewright.linter.findings import Finding, SourceFile
from tilewright.linter.folders import is_lost_folder, is_source, search_folder
from tilewright.linter.reading import Reader, file_finding
from tilewright.linter.selection import Selection
from tilewright.linter.source.includes import read_sources
from tilewright.linter.tilings.names import is_tiling_file

_KINDS = "*.tiling.json, *.tiling.yaml or Ascend C source"


@dataclass(frozen=True)
class Batch:
    """Files that share their settings."""

    config: Config
    files: tuple[SourceFile, ...]
    paths: Mapping[str, Path] = field(default_factory=dict)
    """Where each file is on disk, by its name in findings."""
    problems: tuple[Finding, ...] = ()
    """About what could not be read, or fixed."""
    remarks: tuple[str, ...] = ()


def find_batches(paths: Sequence[Path], flags: Config, config_file: Path | None) -> list[Batch]:
    """Raises InputError for a path that matches nothing, which must not pass for a clean run."""
    nearest = cache(lambda folder: config_file or find_config(folder) or find_config(Path()))
    faults: dict[Path | None, Finding] = {}

    @cache
    def read(file: Path | None) -> Settings:
        try:
            own = read_settings(file, inherit=not config_file) if file else Settings(Config())
            return replace(own, config=own.config.under(flags))
        except (InputError, OSError) as error:
            if config_file or not file:
                raise
            if isinstance(error, InputError):
                at_fault, reason = error.field, error.message
            else:
                at_fault, reason = str(error.filename or file), str(error.strerror)
            message = f"{reason}; no file that these settings apply to was checked"
            faults[file] = file_finding(as_shown(Path(at_fault)), message)
            return Settings(flags)

    groups: dict[Path | None, dict[str, Path]] = defaultdict(dict)
    for path in paths:
        found = [file for match in _matches(path) for file in _files(match)]
        sources = {file: nearest(file.parent) for file in found}
        kept = {
            file: source for file, source in sources.items() if not read(source).excludes_file(file)
        }
        # A hook names every changed file, so one that is excluded is no mistake.
        if all(map(is_lost_folder, kept)) and not path.is_file():
            raise InputError(str(path), f"holds nothing to lint; looked for {_KINDS}")
        for file, source in kept.items():
            groups[source].setdefault(os.path.realpath(file), as_shown(file))
    return [
        Batch(flags, (), problems=(faults[source],))
        if source in faults
        else _batch(read(source), list(files.values()))
        for source, files in groups.items()
    ]


def _matches(path: Path) -> list[Path]:
    """Expand a pattern that the shell left alone."""
    if path.exists():
        return [path]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(str(path), "no such file or directory")
    return matches


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        return search_folder(path)
    if is_tiling_file(path.name) or is_source(path):
        return [path]
    raise InputError(str(path), f"is not a file that lint reads: {_KINDS}")


def _batch(settings: Settings, paths: list[Path]) -> Batch:
    config, reader = settings.config, Reader()
    others = [reader.read(path) for path in paths if not (is_source(path) or is_lost_folder(path))]
    sources = read_sources(filter(is_source, paths), reader.read)
    notes = map(_lost_folder_note, filter(is_lost_folder, paths))
    selection = Selection(config.select, config.ignore)
    problems = (*reader.problems, *(n for n in notes if selection.wants(n.rule, n.severity)))
    return Batch(
        config, (*filter(None, others), *sources), reader.paths, problems, settings.remarks
    )


def _lost_folder_note(link: Path) -> Finding:
    """Not an error: most such links are left by a build, and never led to a kernel."""
    finding = file_finding(link, f"was not searched: it is a broken link to {link.readlink()}")
    return finding.model_copy(update={"rule": "not-evaluated", "severity": "note"})
