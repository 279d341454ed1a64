"""Put bad input into words, the same way for every way in."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError


def describe(error: Exception) -> str:
    """One line per fault, each starting with the field."""
    if isinstance(error, ValidationError):
        return "\n".join(describe_detail(detail) for detail in error.errors())
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def describe_detail(detail: Mapping[str, Any]) -> str:
    """One entry of a pydantic error list, or of a 422 reply's `detail`."""
    field = ".".join(str(part) for part in detail["loc"] if part != "body")
    return f"{field}: {message_of(detail)}" if field else message_of(detail)


def message_of(detail: Mapping[str, Any]) -> str:
    message = str(detail["msg"]).removeprefix("Value error, ")
    if detail["type"] == "extra_forbidden":
        return "unknown key"
    if detail["type"] in ("value_error", "missing") or "input" not in detail:
        return message
    return f"{message}, not {str(detail['input'])[:80]}"
