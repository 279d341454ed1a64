"""A position in the user's source."""

from typing import NamedTuple


class Position(NamedTuple):
    """A range of source text, in characters from 1. It is not `editable` if a macro wrote it."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    editable: bool = True
