"""The bearer token, as the service and its client both read it."""

from __future__ import annotations

import re

from cost_model import InputError


def read_token(text: str | None) -> str | None:
    """Remove the line end that a file of secrets adds. An error never shows the token."""
    if text is None:
        return None
    if not re.fullmatch(r"[!-~]+", text.strip()):
        raise InputError("token", "must be ASCII letters, digits or punctuation, and not empty")
    return text.strip()
