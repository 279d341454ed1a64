"""The chip that a user gives on their own machine: a name, or a chip profile file."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from cost_model import InputError
from cost_model.chips import Chip, find_chip, load_profile
from tilewright.inputs.problems import describe

ChipLike: TypeAlias = str | PathLike[str] | Chip


def is_profile_file(spelling: str) -> bool:
    return spelling.strip().lower().endswith(".toml")


def read_chip(chip: ChipLike, profiles: Sequence[Chip] = ()) -> Chip:
    """This may open a file, so the service must pass a `Chip`, and never a request's text."""
    if isinstance(chip, str) and is_profile_file(chip):
        chip = Path(chip.strip()).expanduser()
    if not isinstance(chip, PathLike):
        return find_chip(chip, profiles)
    try:
        return load_profile(Path(chip))
    except OSError as error:
        raise InputError("chip", describe(error)) from None
