"""The exception tree.

InputError          a request that cannot be answered, with the field at fault
└── TilingError     a tiling that cannot run, with the lint rule that it breaks

An `InputError` for a value that pydantic refused is also a `ValidationError`: see `answers.faults`.
"""

from __future__ import annotations


class InputError(ValueError):
    """A request that cannot be answered.

    `field` is the dotted path of the key at fault, such as `tiling.cores`. The message gives the
    value, the limit and, where there is one, the nearest valid value.
    """

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message)
        self.field = field
        self.message = message

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


class TilingError(InputError):
    """A tiling that cannot run. `rule` is the name under which lint reports it."""

    def __init__(self, field: str, message: str, rule: str) -> None:
        super().__init__(field, message)
        self.args = (field, message, rule)
        self.rule = rule
