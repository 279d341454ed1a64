"""Bad input as the service, the command and the Python API report it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from cost_model import InputError
from cost_model.answers import Fault, faults_of
from cost_model.schema import Model


class Refusal(Model):
    """The body of every reply whose status is not 200."""

    detail: tuple[Fault, ...]


def describe(error: Exception) -> str:
    """One line per fault, each starting with the field."""
    if isinstance(error, ValidationError):
        lines = [str(fault) for fault in faults_of(error)]
    elif isinstance(error, OSError) and error.filename:
        lines = [f"{error.filename}: {error.strerror}"]
    else:
        lines = str(error).split("\n")
    return "\n".join(map(printable, lines))


def printable(text: str) -> str:
    """Escape control characters, so that the user's text cannot control a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


@contextmanager
def file_errors() -> Iterator[None]:
    """A file that cannot be read is bad input like any other."""
    try:
        yield
    except OSError as error:
        if not error.filename:
            raise
        raise InputError(str(error.filename), error.strerror or "cannot be read") from None
