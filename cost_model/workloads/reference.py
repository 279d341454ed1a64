"""The numpy code that makes a workload's inputs and computes what its kernel should give.

An operator writes it from the workload alone, never from its program, so it can detect a
wrong program.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cost_model.dtypes import is_float
from cost_model.workloads.tensors import Tensor

TOLERANCES = {"bfloat16": 2**-5, "float16": 2**-7, "float32": 2**-15}
"""A few units in the last place, for results that are rounded more than once."""
RANDOM_BITS = "None"


class Steps(NamedTuple):
    """The roundings and comparisons of values that a kernel computes with a small `error`.

    Where such a value is that close to a step, the results on both sides of the step are
    right. `lines` are the formula with `moved(index, value)` around the argument of each
    step.
    """

    total: int
    lines: list[str]
    error: float


class Reference(NamedTuple):
    """The numpy code of a workload.

    An operand is the variable NAME_in or NAME_out, which cannot clash with a keyword or a
    helper.
    """

    values_by_input: dict[str, str]
    """For each input, the arguments that tell `make_input` what numbers to draw."""
    lines: list[str]
    tolerance: float = 0.0
    steps: Steps | None = None

    @classmethod
    def moving(cls, tensors: Sequence[Tensor], result: str) -> Reference:
        """For an operator that only moves data, which is checked on random bits."""
        inputs = (each.name for each in tensors if each.role == "input")
        return cls(dict.fromkeys(inputs, RANDOM_BITS), [f"out_out = {result}"] if result else [])

    @classmethod
    def computing(
        cls, tensors: Sequence[Tensor], lines: list[str], *, positive: bool = False
    ) -> Reference:
        read = (each for each in tensors if each.role in ("input", "updated"))
        values = {each.name: _numbers(each.dtype, positive) for each in read}
        return cls(values, lines, max(TOLERANCES.get(each.dtype, 0.0) for each in tensors))

    @property
    def on_bits(self) -> bool:
        """Whether data is only moved, and so is drawn and compared as bits."""
        return RANDOM_BITS in self.values_by_input.values()


def _numbers(dtype: str, positive: bool) -> str:
    """The values to draw.

    Floats are multiples of 1/8, whose sums and products are mostly exact, so that
    comparisons agree too.
    """
    if dtype == "bool":
        return "range(2)"
    low = 1 if positive else 0 if dtype.startswith("uint") else -16 if is_float(dtype) else -9
    return f"np.arange({low}, 17) / 8" if is_float(dtype) else f"range({low}, 10)"
