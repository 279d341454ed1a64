"""What an estimate and a recommendation say."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from cost_model.copies import CopyPlan
from cost_model.schema import Model, omitted
from cost_model.tiling import Tiling
from cost_model.workloads import CubeSetup


class Term(Model):
    us: float
    note: str


class Terms(Model):
    """The six terms. `gm_bandwidth` is a minimum time.

    Each other term is the time that would be saved if that effect were ideal.
    """

    gm_bandwidth: Term
    l2: Term
    alignment: Term
    address_conflicts: Term
    bank_conflicts: Term
    overlap: Term


class BufferUse(Model):
    name: str
    role: Literal["input", "output", "temporary"]
    set: int = Field(description="The index of this buffer in its queue, from 0.")
    dtype: str
    offset_bytes: int
    size_bytes: int


class MemoryUse(Model):
    used_bytes: int = Field(description="The sum of the buffers' sizes.")
    usable_bytes: int
    buffers: tuple[BufferUse, ...]


class Throughput(Model):
    value: float
    unit: Literal["GB/s", "elements/s", "updates/s", "TFLOPS"]


class Roofline(Model):
    """The roofline. Its limits are in the unit of the throughput."""

    work_per_byte: float = Field(description="Bytes, elements, updates or FLOP per operand byte.")
    memory_roof: float
    compute_roof: float | None = Field(description="It is null for a kernel that only copies.")
    bound: Literal["memory", "compute"]
    share_of_roof: float


class IndexedCosts(Model):
    """The time of a gather or index_add, in three parts."""

    traffic_us: float
    irregularity_us: float
    contention_us: float = Field(
        description="It comes from the model only. No measurement supports it."
    )
    collision_rate: float = Field(
        description="The fraction of the indices that repeat an earlier one."
    )


class Estimate(Model):
    workload: dict[str, Any] | None = omitted(
        "The workload as it was read, without the keys that have their default. It is absent for "
        "a kernel that was read from source, and from the replies of release 0.1.0."
    )
    time_us: float
    deferred_us: float = Field(
        description="The time of the write-back to HBM that remains when the task ends."
    )
    sustained_us: float | None = omitted(
        "The time of each call when calls follow each other on new data, with all write-back "
        "included. It is absent only from the replies of release 0.1.0."
    )
    interval_us: tuple[float, float] = Field(
        description="The range that should contain 80% of measured times."
    )
    evidence: Literal["measured", "inferred", "none"]
    extrapolated: bool = Field(description="No measured run with a known tiling is of this kind.")
    bottleneck: str
    l2_hit_rate: float
    terms: Terms
    memory: dict[str, MemoryUse]
    launch_us: float
    pipes_us: dict[str, float] = Field(description="How long the busiest core's pipes are busy.")
    tiles: int
    tiles_per_core: int = Field(description="The number of tiles of the busiest core.")
    throughput: Throughput
    roofline: Roofline
    indexed: IndexedCosts | None = omitted()
    notes: tuple[str, ...]


class TileCopy(CopyPlan):
    """The copy of one operand for one shape of tile."""

    operand: str
    start: tuple[int, ...] = Field(description="The start of one such tile, in the view.")
    extent: tuple[int, ...]


class Option(Model):
    tiling: Tiling
    estimate: Estimate
    why: str = Field(description="Why this tiling was chosen, or why it was not.")


class Best(Option):
    copies: tuple[TileCopy, ...]
    cube: CubeSetup | None = omitted(
        "The TCubeTiling and the cube's calls. It is present only for matmul."
    )


class Recommendation(Model):
    chip: str
    assumptions: tuple[str, ...]
    best: Best
    alternatives: tuple[Option, ...]
    baseline: Option = Field(description="The rule of thumb: all cores, largest tile, one buffer.")
