"""Find and read the files that the command line names, grouped by the settings that apply."""

from __future__ import annotations

import glob
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cost_model.errors import InputError
from tilewright.inputs import SourceFile
from tilewright.linter.config import Config
from tilewright.linter.config_files import Settings, as_shown, find_config, read_settings
from tilewright.linter.findings import Finding
from tilewright.linter.folders import (
    beside_an_entry,
    is_lost_folder,
    is_source,
    kernel_sources,
    search_folder,
)
from tilewright.linter.operators import (
    folders_of_tests,
    is_ranges_file,
    operator_above,
    ranges_files,
)
from tilewright.linter.reading import Reader, file_finding, reason_of
from tilewright.linter.selection import Selection
from tilewright.linter.source.includes import read_sources
from tilewright.linter.tilings.names import is_tiling_file

_KINDS = "*.tiling.json, *.tiling.yaml, tilewright-ranges.yaml or Ascend C source"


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
    operator: Path | None = None
    """The folder of an operator that is checked case by case. `files` are then its own."""


class OperatorSearch(NamedTuple):
    sources: Callable[[Path, SourceFile | None], Sequence[SourceFile]]
    """Reads an operator's source files, given its folder and its ranges file."""
    run_host: bool
    """Every operator is checked case by case, and not only one whose ranges file is found."""


def find_batches(
    paths: Sequence[Path],
    flags: Config,
    config_file: Path | None,
    operators: OperatorSearch | None = None,
) -> list[Batch]:
    """Find the batches.

    Raises InputError for a path that matches nothing, so that it does not look like a clean run.
    """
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
    named: set[str] = set()
    for path in paths:
        matches = _matches(path)
        named.update(map(os.path.realpath, matches))
        found = [file for match in matches for file in _files(match)]
        sources = {file: nearest(file.parent) for file in found}
        kept = {
            file: source for file, source in sources.items() if not read(source).excludes_file(file)
        }
        # A hook names every changed file, so an excluded file is not a mistake.
        if all(map(is_lost_folder, kept)) and not path.is_file():
            raise InputError(str(path), f"contains no file to lint; lint looks for {_KINDS}")
        for file, source in kept.items():
            groups[source].setdefault(os.path.realpath(file), as_shown(file))
    batches = [Batch(flags, (), problems=(faults[each],)) for each in groups if each in faults]
    loose = {each: list(files.values()) for each, files in groups.items() if each not in faults}
    if operators:
        folders = _operator_folders([f for files in loose.values() for f in files], operators)
        batches += (_operator_batch(read(nearest(it)), it, operators) for it in folders)
        taken = {os.path.realpath(path) for batch in batches for path in batch.paths.values()}
        loose = {each: _left(files, folders, taken) for each, files in loose.items()}
        for each, files in loose.items() if folders else ():
            if shared := _shared_code(files, named):
                loose[each] = [file for file in files if file not in shared]
                batches[-1] = replace(batches[-1], remarks=(*batches[-1].remarks, _skipped(shared)))
    return batches + [_batch(read(each), files) for each, files in loose.items() if files]


def _matches(path: Path) -> list[Path]:
    """Expand a pattern that the shell did not expand."""
    if path.exists():
        return [path]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(str(path), "no such file or directory")
    return matches


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        return search_folder(path)
    if is_tiling_file(path.name) or is_ranges_file(path.name) or is_source(path):
        return [path]
    raise InputError(str(path), f"is not a file that lint reads: {_KINDS}")


def _operator_folders(files: list[Path], search: OperatorSearch) -> list[Path]:
    folders = [file.parent for file in files if is_ranges_file(file.name)]
    if search.run_host:
        parents = dict.fromkeys(file.parent for file in files if is_source(file))
        folders += filter(None, map(operator_above, parents))
    return list({os.path.realpath(folder): folder for folder in folders}.values())


def _operator_batch(settings: Settings, folder: Path, search: OperatorSearch) -> Batch:
    reader = Reader()
    files: list[SourceFile] = []
    try:
        found = ranges_files(folder)
        for other in found[1:]:
            reader.problems.append(
                file_finding(other, f"was not read, because {found[0]} is in the same folder")
            )
        ranges = reader.read(found[0]) if found else None
        files += [ranges] if ranges else []
        files += search.sources(folder, ranges)
    except (InputError, OSError) as error:
        name = error.field if isinstance(error, InputError) else error.filename or folder
        message = f"its operator was not checked: {reason_of(error)}"
        reader.problems.append(file_finding(Path(name), message))
        files.clear()
    paths = {file.path: Path(file.path) for file in files}
    problems = tuple(reader.problems)
    return Batch(settings.config, tuple(files), paths, problems, settings.remarks, folder)


def _left(files: list[Path], operators: list[Path], taken: set[str]) -> list[Path]:
    """Remove the files of the operators.

    If those had all the Ascend C, remove the other C++ files too.
    """
    if not operators:
        return files
    files = [f for f in files if not (is_ranges_file(f.name) or os.path.realpath(f) in taken)]
    tests = {folder for each in operators for folder in folders_of_tests(each)}
    others = [f for f in files if is_source(f) and tests.isdisjoint(f.resolve().parents)]
    kernels = set(kernel_sources(others))
    return [file for file in files if file in kernels or not is_source(file)]


def _shared_code(files: list[Path], named: set[str]) -> set[Path]:
    """Return the sources that are no kernel by themselves, such as the headers in `common/`."""
    sources = list(filter(is_source, files))
    others = set(sources).difference(beside_an_entry(sources))
    return {file for file in others if os.path.realpath(file) not in named}


def _skipped(shared: set[Path]) -> str:
    return (
        f"Outside the operators, {len(shared)} source file(s), such as {min(shared)}, are not "
        "beside a `__global__` function. They were checked only if a kernel includes them."
    )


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
    """Report a broken link.

    It is not an error, because most such links are left by a build and never led to a kernel.
    """
    finding = file_finding(link, f"was not searched: it is a broken link to {link.readlink()}")
    return finding.model_copy(update={"rule": "not-evaluated", "severity": "note"})
