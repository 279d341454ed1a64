"""Numbers in the cells of a table, with either decimal mark and any thousands separator."""

from __future__ import annotations

import math
import re
import unicodedata
from contextlib import suppress

_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(\{group}\d{{2,3}})*\{group}\d{{3}})(\{mark}\d*)?(e[-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def bare(cell: str) -> str:
    """A number without its spaces, apostrophes, quotes and unit."""
    return re.sub(r"""[\s'’"]|^[=+]|%$|[uμµ]s$""", "", normalised(cell))


def _marks(text: str) -> list[str]:
    """The decimal marks with which `text` is a number."""
    return [mark for mark in ".," if _NUMBER[mark].fullmatch(text)]


def mark_shown(texts: list[str]) -> str | None:
    """The decimal mark of the first number that can be read only one way."""
    return next((marks[0] for marks in map(_marks, texts) if len(marks) == 1), None)


def typed_number(cell: str, column_mark: str | None) -> float:
    """Parse a number, or return NaN. 1,234 is read only in a column that is known to have decimal
    commas.
    """
    text = bare(cell)
    marks = _marks(text)
    if _AMBIGUOUS.fullmatch(text):
        marks = [mark for mark in marks if mark in text and mark == (column_mark or ".")]
    with suppress(ValueError, IndexError):
        value = float(text.replace("," if marks[0] == "." else ".", "").replace(",", "."))
        return value / 100 if cell.rstrip().endswith("%") else value
    return math.nan


def is_ambiguous(cell: str) -> bool:
    """Such as 1,234, which is either a thousand or a little over one."""
    return bool(_AMBIGUOUS.fullmatch(bare(cell)))
