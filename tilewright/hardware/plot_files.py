"""The files of `capability --plots`. This module needs no matplotlib."""

from __future__ import annotations

import struct
from functools import partial
from pathlib import Path

from tilewright.files import check_output

AUTHOR = "tilewright capability"
BANDWIDTH, ROOFLINE = "bandwidth.png", "roofline.png"
_UNSIGNED_PIXELS = {BANDWIDTH: (1040, 585), ROOFLINE: (1430, 650)}
"""Release 0.1.0 wrote no author, so its plots are recognised by their size."""


def check_plots_output(folder: Path, *, force: bool) -> None:
    for name in (BANDWIDTH, ROOFLINE):
        check_output(folder / name, f"a plot from `{AUTHOR}`", partial(_is_own, name), force=force)


def _is_own(name: str, png: bytes) -> bool:
    size = b"IHDR" + struct.pack(">II", *_UNSIGNED_PIXELS[name])
    is_unsigned_plot = size in png and b"Software\0Matplotlib" in png
    return is_unsigned_plot or f"Author\0{AUTHOR}".encode() in png
