"""Join the traffic of several runs into one batch, so that one call prices them all."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from cost_model.pricing import Traffic


def structure(value: Any) -> Hashable:
    """Everything in a `Traffic` except its numbers.

    Only those of equal structure can be stacked.
    """
    if isinstance(value, Traffic):
        return structure(vars(value))
    if isinstance(value, dict):
        return structure(tuple(value.items()))
    if isinstance(value, tuple):
        return tuple(map(structure, value))
    return value if isinstance(value, bool | str | None) else float


def stack(values: Sequence[Any], counts: Sequence[int]) -> Any:
    """Join the candidates of several `Traffic` objects in order.

    `counts` says how many each one has.
    """
    first = values[0]
    if isinstance(first, Traffic):
        return Traffic(**stack(list(map(vars, values)), counts))
    if isinstance(first, dict):
        return {key: stack([value[key] for value in values], counts) for key in first}
    if isinstance(first, tuple):
        parts = [stack(part, counts) for part in zip(*values, strict=True)]
        return getattr(first, "_make", tuple)(parts)
    if not any(isinstance(value, np.ndarray) for value in values) and len(set(values)) == 1:
        return first
    return np.concatenate(list(map(np.broadcast_to, values, counts)))
