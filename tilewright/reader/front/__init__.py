"""From source text to declarations: tokens, preprocessing, the vendor dialect and parsing."""

PRELUDE = "<ascendc>"
"""The path of the declarations that every unit starts with."""
