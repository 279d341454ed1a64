"""Find the `tilewright.toml` files above a folder, and combine them."""

from __future__ import annotations

import io
import os
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cost_model.errors import InputError
from tilewright.inputs import describe, text_of
from tilewright.linter.config import Config

FILE_NAME = "tilewright.toml"

_INHERITED_BY_VERSION_1 = {"chip", "values", "fail_on_incomplete"}
"""Release 0.1.0 inherited nothing, so its files must not start to ignore or skip more."""


@dataclass(frozen=True)
class Settings:
    """What one file says, with what it inherits."""

    config: Config
    excludes: tuple[tuple[Path, str], ...] = ()
    """Each pattern, with the folder of the file that has it."""
    remarks: tuple[str, ...] = ()

    def excludes_file(self, file: Path) -> bool:
        return any(_matches(file, root, pattern) for root, pattern in self.excludes)


def find_config(directory: Path) -> Path | None:
    directory = Path(os.path.normpath(directory.absolute()))
    files = (folder / FILE_NAME for folder in (directory, *directory.parents))
    return next(filter(os.path.isfile, files), None)


def read_settings(file: Path, *, inherit: bool = True) -> Settings:
    """Raises InputError or OSError, which names the file at fault."""
    own = _read_config(file)
    excludes = tuple((file.parent, pattern) for pattern in own.exclude)
    parent = _config_above(file) if inherit and not own.root else None
    remarks = tuple(_misplaced_settings(file, own))
    if parent is None:
        return Settings(own, excludes, remarks)
    above = read_settings(parent)
    remarks = above.remarks + remarks
    keys = above.config.model_fields_set - {"version", "root"}
    keys &= _INHERITED_BY_VERSION_1 if own.version == 1 else keys
    inherited = Config().model_copy(update={key: getattr(above.config, key) for key in keys})
    config = inherited.under(own)
    changed = {key for key in keys if getattr(config, key) != getattr(own, key)} - {"chip"}
    if "exclude" in keys and above.excludes:
        excludes, changed = above.excludes + excludes, changed | {"exclude"}
    if own.version == 2 or not changed:
        return Settings(config, excludes, remarks)
    remark = (
        f"{as_shown(file)} inherits {', '.join(sorted(changed)).replace('_', '-')} from "
        f"{as_shown(parent)}. Write `version = 2` in it to inherit without this message, or "
        "`root = true` to inherit nothing."
    )
    return Settings(config, excludes, (*remarks, remark))


def _misplaced_settings(file: Path, config: Config) -> Iterator[str]:
    """TOML puts a line that is added at the end of a file into the last table."""
    for name in config.values:
        if name.replace("-", "_") in Config.model_fields:
            yield (
                f"In {as_shown(file)}, `{name}` is below `[values]`, so it is read as a value of "
                "the kernel. If it is a setting, move it above that line."
            )


def as_shown(file: Path) -> Path:
    """Relative to the working directory when inside it, as CI annotations need."""
    return file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file


def _config_above(file: Path) -> Path | None:
    """Find the settings file above a folder.

    Files outside the repository are not used, because a checkout must lint in the same way on every
    machine.
    """
    for folder in file.parents:
        if folder != file.parent and os.path.isfile(folder / FILE_NAME):  # noqa: PTH113
            return folder / FILE_NAME
        if os.path.lexists(folder / ".git"):
            break
    return None


def _read_config(file: Path) -> Config:
    """Read one settings file. Paths in it are relative to its folder."""
    lines = io.StringIO(text_of(file.read_bytes(), file), newline=None)
    try:
        config = Config.model_validate(tomllib.loads(lines.read()))
    except (tomllib.TOMLDecodeError, ValidationError, RecursionError) as error:
        raise InputError(str(file), describe(error)) from None
    paths: dict[str, Any] = {}
    if config.baseline:
        paths["baseline"] = file.parent / config.baseline
    if config.chip and config.chip.endswith(".toml"):
        paths["chip"] = str(file.parent / config.chip)
    return config.model_copy(update=paths)


def _matches(file: Path, root: Path, pattern: str) -> bool:
    """A pattern names a path from `root`, or a file or folder anywhere below it."""
    relative = Path(os.path.relpath(file, root))
    places = [relative, *relative.parents[:-1]]
    names = [name for place in places for name in (place.as_posix(), place.name)]
    return any(fnmatch(name, Path(pattern).as_posix()) for name in names)
