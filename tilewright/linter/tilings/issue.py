"""A finding about a tiling, before it is given a place in a file."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from cost_model.answers import faults_of
from cost_model.errors import InputError
from tilewright.linter.findings import Finding, Severity
from tilewright.linter.selection import UNREADABLE

Key = tuple[str | int, ...]
"""The path inside an entry, such as `("tiling", "tile", 0)`."""


@dataclass(frozen=True)
class Issue:
    """A finding with no position yet.

    `corrected_keys` is what to write under `tiling` to remove it.
    """

    rule: str
    severity: Severity
    key: Key
    message: str
    help: str = ""
    saving_us: float | None = None
    saving_percent: float | None = None
    corrected_keys: dict[str, Any] | None = None
    entry: str | None = None

    def finding(self, **place: Any) -> Finding:
        return Finding(
            rule=self.rule,
            severity=self.severity,
            message=self.message,
            help=self.help,
            saving_us=self.saving_us,
            saving_percent=self.saving_percent,
            entry=self.entry,
            **place,
        )


def unreadable(error: InputError | ValidationError, keys: Collection[str] = ()) -> list[Issue]:
    """Convert the error that would refuse a request into issues.

    `keys` are the suggestions for a misspelt key.
    """
    return [Issue(UNREADABLE, "error", f.loc, str(f)) for f in faults_of(error, keys)]
