"""The constants of the cost model. `costs.toml` says what each means and where it comes from."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from cost_model.schema import Model

if TYPE_CHECKING:
    from cost_model.numeric import Num

    _Value: TypeAlias = Num
else:
    # The fitter passes arrays, to price many trial values at once. Pydantic takes them as they are.
    _Value = object

_LEAST_MOVE = 0.02

StageName = Literal["tilings", "source", "llm"]
"""The stages of the fit, in order.

Each has its own runs, and does not change the constants of earlier stages.
"""


def has_moved(value: float, start: float) -> bool:
    """Whether a fit changed a constant. One that it did not change is still an assumption."""
    return abs(math.log(value / start)) >= _LEAST_MOVE


@dataclass(frozen=True)
class Costs:
    clock_ratio: _Value
    launch_us: _Value
    launch_per_core_us: _Value
    warm_launch_share: _Value
    cube_launch_us: _Value
    address_table_us: _Value
    address_table_ramp: _Value
    barrier_us: _Value
    hbm_efficiency: _Value
    write_back_cost: _Value
    l1_read_cost: _Value
    near_read_cost: _Value
    idle_gap_penalty: _Value
    l2_bytes_per_cycle: _Value
    l2_usable_share: _Value
    l2_thrash_share: _Value
    l2_dirty_share: _Value
    issue_cycles: _Value
    latency_us: _Value
    miss_latency_us: _Value
    ub_bytes_per_cycle: _Value
    store_bytes_per_cycle: _Value
    l1_bytes_per_cycle: _Value
    fixpipe_bytes_per_cycle: _Value
    ub_burst_cycles: _Value
    l1_burst_cycles: _Value
    miss_burst_cycles: _Value
    bypass_burst_cycles: _Value
    store_burst_cycles: _Value
    nddma_element_cycles: _Value
    partial_write_ns: _Value
    line_waste_share: _Value
    extra_line_cycles: _Value
    extra_sector_cycles: _Value
    window_request_ns: _Value
    window_sector_ns: _Value
    atomic_cost: _Value
    index_cycles: _Value
    vector_call_cycles: _Value
    two_source_cycles: _Value
    read_write_conflict_cycles: _Value
    scalar_call_cycles: _Value
    scalar_argument_cycles: _Value
    scalar_flag_cycles: _Value
    scalar_queue_cycles: _Value
    scalar_wait_cycles: _Value
    scalar_access_cycles: _Value
    init_buffer_cycles: _Value
    call_site_ns: _Value
    call_site_per_core_ns: _Value
    exposed_call_sites: _Value
    narrow_store_cycles: _Value
    unpriced_repeat_cycles: _Value
    mmad_call_cycles: _Value
    load_data_call_cycles: _Value
    fixpipe_stall_share: _Value
    queue_sharpness: _Value
    contention_sharpness: _Value
    overlap_sharpness: _Value
    cross_flag_us: _Value
    grouped_launch_us: _Value
    weight_only_launch_us: _Value
    dequant_launch_us: _Value
    mixed_launch_us: _Value
    nz_read_cost: _Value
    epilogue_cost: _Value
    weight_conversion_cost: _Value
    l0c_to_ub_bytes_per_cycle: _Value
    attention_launch_us: _Value
    attention_task_us: _Value
    attention_row_us: _Value
    attention_mask_us: _Value
    attention_block_us: _Value
    attention_wide_head_us: _Value
    softmax_cost: _Value


class CostSpec(Model):
    """The assumptions about one constant before any fit."""

    meaning: str
    unit: str
    start: float | dict[str, float]
    """One value, or one per architecture. The first is also that of any that is not listed."""
    bounds: tuple[float, float]
    source: str
    fit: Literal["none", "shared", "architecture", "part"] = "none"
    """The narrowest group of chips that gets its own fitted value."""
    stage: StageName = "tilings"
    """The stage that fits it.

    It must not affect the predicted time of a run of an earlier stage.
    """
    spread: float = 0.4
    """The likely distance of the true value from `start`, as a natural logarithm."""

    part_spread: float = 0.25
    """The likely distance of one part's value from that of its architecture."""

    split_from: str | None = None
    """For a ratio that a later release added: the constant that included its effect before."""

    def start_for(self, *architectures: str) -> float:
        """Return the starting value for the first of `architectures` that has one."""
        if isinstance(self.start, dict):
            return next(
                self.start[key] for key in (*architectures, *self.start) if key in self.start
            )
        return self.start


class Evidence(Model):
    """What the measured runs say about a chip's predictions."""

    sizes: dict[str, tuple[int, ...]]
    """For each kind of workload with runs on this chip, the bytes of their operands."""
    published_kinds: frozenset[str]
    """The kinds that have a published run with a known tiling, on any chip."""
    architecture_measured: bool
    intervals: dict[str, tuple[float, float]]
    """For `short` and `long` runs, the factors on a prediction that cover 80% of measurements."""
