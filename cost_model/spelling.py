"""The hint for a mistyped name."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping

_COMPARED_CHARACTERS = 80


def did_you_mean(word: str, names: Iterable[str] | Mapping[str, str]) -> str:
    """`did you mean X? `, or nothing if no name is close. A mapping gives each spelling's name."""
    close = difflib.get_close_matches(word[:_COMPARED_CHARACTERS], list(names), n=1)
    if not close:
        return ""
    return f"did you mean {names[close[0]] if isinstance(names, Mapping) else close[0]}? "
