"""GM bandwidth."""

from __future__ import annotations

from cost_model.chips import Chip


def copy_time_us(
    chip: Chip, *, src: str, dst: str, calls: int, bursts: int, moved_bytes: int
) -> float:
    """How long one core's copy engine is busy with queued copies, for comparing copy plans."""
    return max(calls * 21, bursts * (30 if dst == "gm" else 5), moved_bytes / 64) / chip.clock_mhz
