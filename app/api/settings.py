"""How one service is run. `tilewright serve` has a flag and a variable for each setting."""

from __future__ import annotations

from dataclasses import dataclass, field

from cost_model.chips import Chip
from tilewright.limits import DEFAULT_CACHE_MIB, DEFAULT_DEADLINE_S, DEFAULT_QUEUE


@dataclass(frozen=True)
class Settings:
    workers: int = 0
    """The number of processes for searches and analysis.

    With 0, as in tests, a thread does that work.
    """
    queue: int = DEFAULT_QUEUE
    deadline_s: float = DEFAULT_DEADLINE_S
    cache_mib: int = DEFAULT_CACHE_MIB
    token: str | None = field(default=None, repr=False)
    cors_origins: tuple[str, ...] = ()
    profiles: tuple[Chip, ...] = ()
