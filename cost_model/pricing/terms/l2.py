"""L2: which reads hit, from the working set, and which writes leave before the task ends."""

from __future__ import annotations

from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num, is_zero, maximum, minimum, plus, scaled
from cost_model.pricing.streams import Stream
from cost_model.pricing.traffic import Traffic
from cost_model.program import WORKSPACE


class Misses(NamedTuple):
    """Bytes of a stream that come from HBM: for the first time, and again."""

    first_bytes: Num
    repeated_bytes: Num


def hit_share(chip: Chip, working_set_bytes: Num) -> Num:
    """Return the fraction of a working set that is still in L2 when it is read again, in the same
    order.
    """
    usable, thrash = chip.costs.l2_usable_share, chip.costs.l2_thrash_share
    share = (thrash - working_set_bytes / chip.l2_bytes) / (thrash - usable)
    return minimum(maximum(share, 0.0), 1.0)


def footprint_bytes(traffic: Traffic) -> Num:
    """The bytes of all operands, each counted once however many passes touch it."""
    inputs = {stream.operand: stream.unique_bytes for stream in traffic.all_loads}
    outputs = (each.unique_bytes for each in traffic.all_stores if each.operand not in inputs)
    return sum(inputs.values()) + sum(outputs)


def resident_share(chip: Chip, traffic: Traffic) -> Num:
    """How much of the operands is in L2 when the task starts."""
    return hit_share(chip, footprint_bytes(traffic)) if traffic.warm else 0.0


def misses(chip: Chip, stream: Stream, *, resident: Num, bypass: bool, read_before: bool) -> Misses:
    sharing = stream.sharing
    if stream.operand == WORKSPACE:
        return Misses(0.0, _missed(chip, stream.moved_bytes, sharing.reuse_bytes))
    unique = 0.0 if read_before else stream.unique_bytes
    if bypass:
        return Misses(unique, stream.moved_bytes - unique)
    if is_zero(sharing.reuse_bytes) and is_zero(sharing.shared_bytes):
        return Misses(scaled(unique, 1 - resident), 0.0)
    leading = maximum(stream.moved_bytes / sharing.cores, unique)
    repeated = _missed(chip, leading - unique, sharing.reuse_bytes)
    following = _missed(chip, stream.moved_bytes - leading, sharing.shared_bytes)
    return Misses(scaled(unique, 1 - resident), plus(repeated, following))


def _missed(chip: Chip, read_bytes: Num, working_set_bytes: Num) -> Num:
    if is_zero(read_bytes) or is_zero(working_set_bytes):
        return 0.0
    return read_bytes * (1 - hit_share(chip, working_set_bytes))


def deferred_bytes(chip: Chip, written_bytes: Num, cached_read_bytes: Num) -> Num:
    """Output that is still only in L2 when the task ends. It shares L2 with what was read."""
    capacity = chip.l2_bytes * chip.costs.l2_dirty_share
    return written_bytes * capacity / maximum(written_bytes + cached_read_bytes, capacity)
