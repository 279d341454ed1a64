"""Each term of an estimate in one plain sentence, with its numbers."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.pricing import Stream, Traffic, alignment, gm_bandwidth, l2

_NO_COPIES = "The kernel copies nothing to or from GM."


def amount(size_bytes: float) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size_bytes >= scale:
            return f"{size_bytes / scale:.4g} {unit}"
    return f"{size_bytes:.0f} B"


def duration(time_us: float) -> str:
    return f"{time_us:,.1f} us" if time_us >= 10 else f"{time_us:.2f} us"


def gm_bandwidth_note(chip: Chip, traffic: Traffic, floor_bytes: float, floor_us: float) -> str:
    if not (streams := (*traffic.all_loads, *traffic.all_stores)):
        return _NO_COPIES
    stream = max(streams, key=lambda each: each.bursts)
    burst_bytes, call_bytes = float(stream.burst_bytes), float(stream.moved_bytes / stream.calls)
    loads = sorted(traffic.all_loads, key=lambda each: each.unique_bytes)
    read_cost = min(float(gm_bandwidth.read_cost(chip, loads[-1])), 1.0) if loads else 1.0
    rate = chip.hbm_peak_gbps * chip.costs.hbm_efficiency / read_cost
    return (
        f"{amount(floor_bytes)} must be read from or written to HBM, which takes "
        f"{duration(floor_us)} at a read bandwidth of {rate:,.0f} GB/s. {stream.operand} is "
        f"copied in bursts of {amount(burst_bytes)}, {amount(call_bytes)} per call."
    )


def l2_note(chip: Chip, traffic: Traffic, hit_rate: float, saving_us: float) -> str:
    again = [each for each in traffic.all_loads if each.moved_bytes > 1.5 * each.unique_bytes > 0]
    if not traffic.all_loads:
        return "The kernel reads nothing, so L2 holds only its output."
    if traffic.l2_bypass:
        cost = (
            f". Reading the inputs again costs {duration(saving_us)}" if saving_us >= 0.01 else ""
        )
        return (
            f"The inputs bypass L2, so the output can use all {amount(chip.l2_bytes)} of it{cost}."
        )
    if not again:
        state = "warm" if traffic.warm else "cold"
        footprint = float(l2.footprint_bytes(traffic))
        return (
            f"The inputs are {state} and are read once. With {amount(footprint)} of operands and "
            f"{amount(chip.l2_bytes)} of L2, {hit_rate:.0%} of reads hit L2."
        )
    working_set = float(max(max(s.sharing.reuse_bytes, s.sharing.shared_bytes) for s in again))
    if not working_set:
        return f"{hit_rate:.0%} of reads hit L2: data that is read again is still there."
    return (
        f"{hit_rate:.0%} of reads hit L2: {amount(working_set)} are accessed between two reads "
        f"of the same data, L2 holds {amount(chip.l2_bytes)}, and the repeated misses cost "
        f"{duration(saving_us)}."
    )


def alignment_note(chip: Chip, traffic: Traffic, saving_us: float) -> str:
    line = chip.arch.line_bytes

    def extra_lines(each: Stream) -> float:
        offset = each.offset_bytes
        return float(alignment.extra_units(each.burst_bytes, each.alignment_bytes, offset, line))

    if not (streams := (*traffic.all_loads, *traffic.all_stores)):
        return _NO_COPIES
    stream = max(streams, key=lambda each: extra_lines(each) * each.runs)
    if extra_lines(stream) == 0:
        piece = chip.arch.sector_bytes
        ragged = f", but {piece} B pieces that are only partly used cost {duration(saving_us)}"
        return (
            f"No burst touches more {line} B cache lines than necessary{ragged * (saving_us > 0)}."
        )
    return (
        f"The {stream.burst_bytes:,} B bursts of {stream.operand} are not aligned to {line} B "
        f"and touch {extra_lines(stream):.2f} extra cache lines each, which costs "
        f"{duration(saving_us)}."
    )


def address_conflicts_note(chip: Chip, traffic: Traffic, saving_us: float) -> str:
    for store in traffic.stores:
        if store.atomic and store.indexing:
            return (
                f"The most frequent row gets about {store.indexing.hottest_count:,.0f} atomic "
                f"adds one after another, which costs {duration(saving_us)}; no measurement "
                "supports this figure."
            )
    if not traffic.all_loads:
        return "The kernel reads nothing, and each core writes its own addresses."
    load = max(traffic.all_loads, key=lambda each: each.sharing.in_step)
    window, in_step = chip.arch.conflict_window_bytes, load.sharing.in_step
    if in_step <= 1:
        return f"No two cores access the same {window} B at the same time."
    return (
        f"{in_step:.3g} cores read the same {window} B of {load.operand} at the same time and "
        f"wait for each other, which costs {duration(saving_us)}."
    )


def bank_conflicts_note(vector_us: float, conflicts_us: float, saving_us: float) -> str:
    if not vector_us:
        return "No vector instruction reads UB."
    if not conflicts_us:
        return (
            f"No vector operands share a bank. The vector unit is busy for {duration(vector_us)}."
        )
    return (
        f"Bank conflicts take {duration(conflicts_us)} of the vector unit's "
        f"{duration(vector_us)}. Of that, {duration(saving_us)} does not overlap with copies."
    )


def overlap_note(traffic: Traffic, saving_us: float) -> str:
    if not traffic.all_loads:
        return "The kernel reads nothing, so it issues its stores without waiting."
    rounds = f"{traffic.load_rounds:,.0f} round{'s' * bool(traffic.load_rounds != 1)} of loads"
    if not traffic.waits_for_loads:
        return f"The busiest core issues its {rounds} without waiting."
    if traffic.partners:
        return (
            f"{' '.join(map(_hand_over_note, traffic.partners))} The start and end of the "
            f"pipeline, and the waits in it, cost {duration(saving_us)}."
        )
    if traffic.load_sets == 1:
        return (
            f"With one buffer, the busiest core waits for each of its {rounds}; full overlap "
            f"would save {duration(saving_us)}."
        )
    return (
        f"With {traffic.load_sets} buffers, the busiest core's {rounds} overlap with its other "
        "work. The start and end of the pipeline, and the remaining waits, cost "
        f"{duration(saving_us)}."
    )


def _hand_over_note(partner: Traffic) -> str:
    if partner.hand_over is None or partner.hand_over.order == "after barrier":
        return "The vector cores start after a barrier, when every cube core has finished."
    slots, blocks = int(partner.hand_over.slots), max(float(partner.flag_waits), 1)
    return (
        f"The busiest cube core and its vector cores pass {blocks:,.0f} "
        f"block{'s' * (blocks != 1)} between them, through {slots} buffer{'s' * (slots != 1)}."
    )


def deferred_note(deferred_bytes: float, deferred_us: float) -> str:
    return (
        f"{amount(deferred_bytes)} of the output is still in L2 when the task ends. Its "
        f"write-back to HBM ({duration(deferred_us)}) is only deferred, and may slow down the "
        "next kernel."
    )
