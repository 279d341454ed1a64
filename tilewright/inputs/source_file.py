"""A file as text, in a request or in a generated project."""

from __future__ import annotations

from cost_model.schema import Model


class SourceFile(Model):
    path: str
    text: str
