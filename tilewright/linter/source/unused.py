"""Notes on the given values that nothing used."""

from __future__ import annotations

import re
from collections.abc import Mapping

from cost_model.program import Position
from cost_model.spelling import did_you_mean
from tilewright.linter.source.results import Found, note_at
from tilewright.reader import AUTO_SYNC

_LAUNCH_VALUES = ("blockDim", "tilingKey", AUTO_SYNC)


def unused_values(texts: Mapping[str, str], unused: set[str]) -> list[Found]:
    """They stand at the start of the first file."""
    names = sorted(unused - {"blockDim"})
    if not (texts and names):
        return []
    first = Position(next(iter(texts)), 1, 1, 1, 1)
    words = {word[0] for text in texts.values() for word in re.finditer(r"\w+", text)}
    return [note_at("unused-value", first, _unused(name, words)) for name in names]


def _unused(name: str, words: set[str]) -> str:
    for meant in _LAUNCH_VALUES:  # The source may well spell it the other way too.
        if name != meant and name.replace("_", "").lower() == meant.lower():
            return f"the value `{name}` was not used; did you mean `{meant}`?"
    if name.removesuffix(":bytes") in words:
        return f"the value `{name}` was not used: the code sets it itself, or never needs it"
    hint = did_you_mean(name, {word: f"`{word}`" for word in {*words, *_LAUNCH_VALUES} - {name}})
    return f"the value `{name}` matches no name in the source; {hint}".rstrip("; ")
