"""GM bandwidth: what one core's copy engine can do, and what all cores share."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES
from cost_model.numeric import Num, is_zero, maximum, minimum, never, pick
from cost_model.pricing.streams import Stream


def engine_cycles(chip: Chip, stream: Stream, *, crowding: Num = 1.0, bypass: bool = False) -> Num:
    """Cycles that a stream keeps copy engines busy: by its calls, its bursts or its bytes.

    `crowding` is the share of its bursts that miss L2, times the share of the cores at work.
    """
    costs = chip.costs
    burst_cycles, bytes_per_cycle = _path(chip, stream.src, stream.dst, crowding)
    if bypass:
        burst_cycles = burst_cycles + costs.bypass_burst_cycles
    if stream.engine == "nddma":
        burst_cycles = pick(stream.burst_bytes <= 8, costs.nddma_element_cycles, burst_cycles)
    moving = maximum(stream.bursts * burst_cycles, stream.moved_bytes / bytes_per_cycle)
    if stream.src == "ub" and not never(is_narrow := stream.burst_bytes < BLOCK_BYTES):
        # A part of a block is read, changed and written, and the next burst to that block waits.
        moving = moving + is_narrow * (stream.bursts - stream.runs) * costs.narrow_store_cycles
    if stream.atomic:
        moving = moving * costs.atomic_cost
    return maximum(stream.calls * costs.issue_cycles, moving)


def copy_time_us(
    chip: Chip, *, src: str, dst: str, calls: int, bursts: int, moved_bytes: int
) -> float:
    """How long one core's copy engine is busy with queued copies, for comparing copy plans."""
    stream = Stream("", src, dst, calls, bursts, bursts, moved_bytes, moved_bytes, 0, 0, 0, 1.0)
    return float(engine_cycles(chip, stream) / chip.cycles_per_us)


def _path(chip: Chip, src: str, dst: str, crowding: Num) -> tuple[Num, Num]:
    """The least cycles per burst, and the bytes per cycle, of one core on a path."""
    costs = chip.costs
    if (src, dst) == ("l0c", "ub"):
        return costs.l1_burst_cycles, costs.l0c_to_ub_bytes_per_cycle
    if src == "l0c":
        return costs.l1_burst_cycles, costs.fixpipe_bytes_per_cycle
    if dst == "gm":
        return costs.store_burst_cycles, costs.store_bytes_per_cycle
    waiting = crowding * costs.miss_burst_cycles
    if dst == "l1":
        return costs.l1_burst_cycles + waiting, costs.l1_bytes_per_cycle
    return costs.ub_burst_cycles + waiting, costs.ub_bytes_per_cycle


def read_cost(chip: Chip, stream: Stream) -> Num:
    """Return the memory time of one of its bytes, relative to a byte that is read into UB."""
    costs = chip.costs
    if stream.dst != "l1":
        return 1.0
    if is_zero(stream.near_share):
        return costs.l1_read_cost
    near = costs.near_read_cost * (1.0 if stream.engine == "nd2nz" else costs.nz_read_cost)
    return costs.l1_read_cost * (1 + stream.near_share * (near - 1))


def hbm_us(chip: Chip, read_bytes: Num, written_bytes: Num = 0.0) -> Num:
    """Reads and write-backs share the memory."""
    bytes_per_us = chip.hbm_peak_gbps * 1e3 * chip.costs.hbm_efficiency
    return (read_bytes + written_bytes * chip.costs.write_back_cost) / bytes_per_us


def l2_us(chip: Chip, moved_bytes: Num) -> Num:
    return moved_bytes / (chip.costs.l2_bytes_per_cycle * chip.cube_cores * chip.cycles_per_us)


def partial_writes_us(chip: Chip, store: Stream, extra_lines: Num) -> Num:
    """L2 must merge each write to a part of a cache line: a short write, or both ends of an
    unaligned one.
    """
    narrow = store.moved_bytes < store.runs * chip.arch.line_bytes
    partial_lines = store.runs * pick(narrow, 1 + extra_lines, minimum(2 * extra_lines, 2))
    return partial_lines * (chip.costs.partial_write_ns / 1e3)
