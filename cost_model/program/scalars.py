"""The numbers that a kernel takes as arguments, such as the epsilon of a norm."""

from __future__ import annotations

from typing import Self

from cost_model.program.program import Program


class ScalarArgument(float):
    """The `scalar` of a call, where the caller of the kernel gives it as a float32.

    Its value is the workload's. Nothing in a program may depend on that value.
    """

    name: str

    def __new__(cls, value: float, name: str = "") -> Self:
        argument = super().__new__(cls, value)
        argument.name = name
        return argument

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ScalarArgument) and self.name == other.name

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name


ROW_LENGTH = ScalarArgument(1.0, "rowLength")
ROW_SHARE = ScalarArgument(1.0, "avgFactor")
"""For a mean over an axis whose length the host gives: that length, and 1 divided by it."""


def scalar_arguments(program: Program) -> list[ScalarArgument]:
    """The scalar arguments of a program, sorted by name.

    They follow the tensors in the kernel's arguments.
    """
    used = {call.scalar for call in program.computes if isinstance(call.scalar, ScalarArgument)}
    return sorted(used, key=lambda each: each.name)
