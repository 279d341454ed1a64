"""What the command says when it cannot go on."""

from __future__ import annotations

from pathlib import Path


class UsageError(ValueError):
    """Flags that are wrong, or that cannot be combined. The message names them."""


def message_of(error: ValueError | OSError) -> str:
    """Any other `ValueError` than those of bad input comes from a fault of our own."""
    import traceback

    from pydantic import ValidationError

    from cost_model.errors import InputError
    from tilewright.inputs import describe

    if isinstance(error, UsageError | InputError | ValidationError | UnicodeError | OSError):
        return f"error: {describe(error)}"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"error: {describe(error)}\nThis is probably a fault in Tilewright, at "
        f"{Path(frame.filename).name}:{frame.lineno}. Please report it, with your command."
    )
