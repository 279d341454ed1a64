"""Same-address conflicts: requests from several cores to one GM window are served one after
another.
"""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.numeric import Num, always, ceil_div, maximum
from cost_model.pricing.streams import Stream


def queue_us(chip: Chip, stream: Stream, extra_lines: Num) -> Num:
    """Return how long the busiest core's requests wait for those of the cores that read at the same
    time.
    """
    in_step = stream.sharing.in_step
    if always(in_step <= 1):
        return 0.0
    return (in_step - 1) * stream.core_share * _holding_us(chip, stream, extra_lines)


def atomic_queue_us(chip: Chip, stream: Stream) -> Num:
    """Return the time of the atomic adds to the most frequent row.

    Each waits for a GM round trip of the previous one.
    """
    indexing = stream.indexing
    if not (stream.atomic and indexing):
        return 0.0
    return (indexing.hottest_count - 1) * chip.costs.latency_us


def _holding_us(chip: Chip, stream: Stream, extra_lines: Num) -> Num:
    """For how long all requests of a stream hold their windows."""
    arch, costs = chip.arch, chip.costs
    windows = ceil_div(stream.burst_bytes, arch.conflict_window_bytes)
    extra_windows = extra_lines * arch.line_bytes / arch.conflict_window_bytes
    requests = stream.bursts * (windows + extra_windows)
    sectors = maximum(stream.moved_bytes / arch.sector_bytes, stream.bursts)
    return (requests * costs.window_request_ns + sectors * costs.window_sector_ns) / 1e3
