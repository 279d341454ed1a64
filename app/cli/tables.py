"""Tables and progress for a terminal, and CSV for a spreadsheet.

The user's text is escaped in each.
"""

from __future__ import annotations

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.padding import Padding
from rich.table import Table

_Item = TypeVar("_Item")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def say(text: str, style: str = "") -> None:
    """Print a line without wrapping it, so that a command in it can be copied."""
    _console().print(_CONTROL.sub(" ", text), style=style, soft_wrap=True)


def section(title: str, rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> None:
    """Print a table with a title. Print nothing if there are no rows."""
    cells = [[_CONTROL.sub(" ", cell) for cell in row] for row in rows]
    if not cells:
        return
    table = Table(box=None, show_header=bool(header), pad_edge=False, header_style="dim")
    for index in range(len(cells[0])):
        table.add_column(header[index] if header else "", overflow="fold")
    for row in cells:
        table.add_row(*row)
    say(f"\n{title}", "bold")
    _console().print(Padding.indent(table, 2))


def notes(lines: Iterable[str], title: str = "Notes") -> None:
    """A section of one column."""
    section(title, [(line,) for line in lines])


def with_progress(items: Iterable[_Item], label: str, total: int | None = None) -> Iterable[_Item]:
    """Shows a bar on standard error, if that is a terminal."""
    from rich import progress

    console = Console(stderr=True)
    return progress.track(
        items, label, total, console=console, transient=True, disable=not console.is_terminal
    )


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print CSV. An apostrophe is put before text that a spreadsheet could read as a formula.

    This includes text after a semicolon or a tab, where some spreadsheets start a new cell.
    """

    def inert(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        return _CONTROL.sub(" ", _FORMULA_START.sub(r"\1'", cell))

    csv.writer(sys.stdout).writerows([header, *(list(map(inert, row)) for row in rows)])
