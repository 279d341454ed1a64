"""The data that a review exchanges with the user's own operators. It does not import the reader."""

from __future__ import annotations

from typing import NamedTuple

from tilewright.profiling.msprof import KernelSignature


class KindOfKernel(NamedTuple):
    """One kind of kernel."""

    signature: KernelSignature
    calls: int


class OwnTimes(NamedTuple):
    """Keys of that kind in the reply."""

    operator: str
    predicted_us: float | None = None
    optimized_us: float | None = None
    not_predicted: str | None = None
