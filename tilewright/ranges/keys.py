"""The keys of a ranges file."""

from __future__ import annotations

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from cost_model.schema import Model, Version1, Whole
from tilewright.linter import Defaults

DEFAULT_SHAPES = 2000
MAX_SHAPES = 100_000
DEFAULT_EVALUATIONS = 100
MAX_EVALUATIONS = 10_000

_Text = Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)]
_OneOrSeveral = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
_Texts = Annotated[tuple[str, ...], _OneOrSeveral]


class TensorKeys(Model):
    """The keys of a tensor, as in a case. Symbols and ranges may replace values."""

    shape: Any
    dtype: Any
    name: _Text | None = None
    format: Any = None
    value: Any = None
    optional: bool = False
    """It is checked both present and absent."""


class EntryKeys(Model):
    """One family of calls."""

    name: _Text | None = None
    symbols: dict[str, Any] = Field({})
    inputs: tuple[Any, ...]
    outputs: tuple[Any, ...] | None = None
    attrs: dict[str, Any] = Field({})
    where: _Texts = ()


def _one_macro(text: str) -> str:
    """The compiler would take `A=1, B=2` for one macro, whose value is `1, B=2`."""
    if re.search(r"(^|\s)-D|[\s,;，]\w+=(?!=)", text):
        raise ValueError(f"{text[:80]!r} is not one NAME=VALUE; write a list such as [A=1, B=2]")
    return text


class BuildKeys(Model):
    """The arguments of `build_host`. Folders are relative to the operator's folder."""

    op: str | None = None
    include_dirs: _Texts = ()
    defines: Annotated[tuple[Annotated[str, AfterValidator(_one_macro)], ...], _OneOrSeveral] = ()


class FileKeys(Defaults):
    """The top-level keys. A file with a single entry also has that entry's keys here."""

    version: Version1 = 1
    build: BuildKeys = BuildKeys()
    symbols: dict[str, Any] = Field({})
    entries: tuple[Any, ...] = Field((), max_length=256)
    cases: Annotated[tuple[Any, ...], _OneOrSeveral] = Field((), max_length=MAX_EVALUATIONS)
    shapes: Annotated[int, Field(ge=1, le=MAX_SHAPES), Whole] = DEFAULT_SHAPES
    evaluations: Annotated[int, Field(ge=1, le=MAX_EVALUATIONS), Whole] = DEFAULT_EVALUATIONS
    seed: Annotated[int, Whole] = 0
