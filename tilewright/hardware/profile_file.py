"""Check the place for the chip profile that `calibrate` writes."""

from __future__ import annotations

import tomllib
from pathlib import Path

from cost_model.chips import SUFFIX
from cost_model.errors import InputError
from tilewright.files import check_output


def check_profile_output(path: Path, *, force: bool) -> None:
    if path.suffix.lower() != SUFFIX:
        raise InputError("--out", f"{path} must end in {SUFFIX}, as in chips/my-card{SUFFIX}")
    check_output(path, "a chip profile from `tilewright calibrate`", _is_fitted, force=force)


def _is_fitted(data: bytes) -> bool:
    """A profile that was written by hand has no `origin`."""
    return {"version", "base", "origin"} <= tomllib.loads(data.decode("utf-8-sig")).keys()
