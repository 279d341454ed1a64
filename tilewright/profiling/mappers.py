"""What the functions share that turn a profiled kernel's operands into the keys of a workload."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tilewright.profiling.tensors import ProfiledTensor

Json = dict[str, Any]
Mapper = Callable[[list[ProfiledTensor], ProfiledTensor], Json]
"""A mapper takes the inputs and the first output.

The key `assumed` of its result says what the shapes did not decide.
"""


def over(op: str, tensor: ProfiledTensor, **keys: Any) -> Json:
    return {"op": op, "shape": tensor.shape or (1,), **keys}


def shape_at(inputs: list[ProfiledTensor], position: int | None) -> tuple[int, ...]:
    """The shape of an optional input, which is empty if it was not given."""
    return inputs[position].shape if position is not None and position < len(inputs) else ()


def joined(*assumptions: str) -> str:
    return "; ".join(filter(None, assumptions))
