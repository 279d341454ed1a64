"""Why one tiling beats another, in a sentence."""

from __future__ import annotations

from cost_model.answers.explanations import duration
from cost_model.answers.replies import Estimate
from cost_model.tiling import Tiling

_CAUSES = {
    "gm_bandwidth": "more write-back before the task ends",
    "l2": "more L2 misses",
    "alignment": "bursts that are not aligned to cache lines",
    "address_conflicts": "cores that wait to access the same address",
    "bank_conflicts": "UB bank conflicts",
    "overlap": "less overlap of copies and compute",
}
_LIMITS = {
    "hbm": "HBM bandwidth",
    "l2": "L2 bandwidth",
    "launch": "the launch overhead",
    "latency": "waiting for copies",
    "copy_engine": "each core's copy engine",
    "address_conflicts": "cores that wait to access the same address",
    "barrier": "barriers",
    "stalls": "the waits between blocks",
    "hand_over": "cube and vector cores that wait for each other",
}


def why_it_won(best: Estimate, baseline: Estimate) -> str:
    limit = f"Limited by {_LIMITS.get(best.bottleneck, f'the {best.bottleneck} unit')}"
    gain_us = baseline.time_us - best.time_us
    if gain_us < 0.005 * baseline.time_us:
        return f"{limit}; no faster than the rule of thumb."
    share = gain_us / baseline.time_us
    verdict = f"{limit}; {duration(gain_us)} ({share:.0%}) less time than the rule of thumb."
    deferred_us = min(best.deferred_us - baseline.deferred_us, gain_us)
    if deferred_us > 0.1 * gain_us:
        verdict += (
            f" {duration(deferred_us)} of that gain is write-back, which is only deferred until "
            "after the kernel."
        )
    return verdict


def why_it_lost(tiling: Tiling, estimate: Estimate, best_tiling: Tiling, best: Estimate) -> str:
    own, winning = tiling.model_dump(mode="json"), best_tiling.model_dump(mode="json")
    changed = [key for key in own if own[key] != winning.get(key) and key != "ub_offsets"]
    changes = ", ".join(f"{key} {str(own[key]).lower()}" for key in changed)
    loss_us = estimate.time_us - best.time_us
    if not changed:
        return "The same as the best tiling, except for the addresses of its buffers."
    if loss_us < -0.01 * best.time_us:
        return f"With {changes}: faster, but it does not keep the fixed values."
    if loss_us <= 0.01 * best.time_us:
        return f"With {changes}: within 1% of the best, so the simpler tiling was chosen."
    costs = {
        cause: getattr(estimate.terms, name).us - getattr(best.terms, name).us
        for name, cause in _CAUSES.items()
    }
    costs["launching more cores"] = estimate.launch_us - best.launch_us
    costs["more work on the busiest core"] = loss_us - sum(max(us, 0) for us in costs.values())
    return (
        f"With {changes}: {duration(loss_us)} ({loss_us / best.time_us:.0%}) slower, mostly from "
        f"{max(costs, key=costs.__getitem__)}."
    )
