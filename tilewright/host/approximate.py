"""Find the values that depend on our approximation of the vendor's tiling API.

A case that used an approximation is run again with each variant of `StandIn` in the driver: a
smaller result, a larger one and a much larger one. The values that differ between the runs are
approximate.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from tilewright.cases import HostDecision, HostFault, HostRefusal

VARIANTS = (1, 2, 3)
_DECIDED = ("tiling_key", "block_dim", "workspace_bytes", "tiling_data")

AnyHost = HostDecision | HostRefusal | HostFault


def with_marks(host: AnyHost, variants: Sequence[AnyHost]) -> AnyHost:
    if not isinstance(host, HostDecision):
        return host.model_copy(update={"approximate": any(other != host for other in variants)})
    decided = [other for other in variants if isinstance(other, HostDecision)]
    paths = [
        path
        for name in _DECIDED
        for path in _differences(name, getattr(host, name), [getattr(d, name) for d in decided])
    ]
    return host.model_copy(update={"approximate": tuple(paths) if decided else _DECIDED})


def _differences(path: str, value: Any, others: list[Any]) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            beside = [other.get(name) if isinstance(other, dict) else None for other in others]
            yield from _differences(f"{path}.{name}", inner, beside)
    elif any(other != value for other in others):
        yield path
