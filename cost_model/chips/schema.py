"""What is known about a chip. The values live in the data files beside this module."""

from __future__ import annotations

from typing import Any, Literal

from cost_model.chips.costs import Costs, Evidence
from cost_model.schema import Model

Feature = Literal[
    "bfloat16",
    "compact",
    "data_copy_pad",
    "fixpipe",
    "l2_hint",
    "loop_mode",
    "nd2nz",
    "nddma",
    "ordered_vector_calls",
    "split_cores",
    "ub_copy",
    "vector_stack",
]


class Constant(Model):
    """One figure, with its unit and where it comes from."""

    value: int | float | list[str] | dict[str, int]
    unit: str
    status: Literal["published", "fitted", "assumed"]
    source: str


class Architecture(Model):
    """What every part of one generation shares. `id` is the value of `__NPU_ARCH__`."""

    id: Literal["2201", "3510", "2002", "1001"]
    name: str
    ub_bytes: int
    ub_usable_bytes: int
    """What a kernel may use with default compiler options."""
    ub_scratch_start_bytes: int
    """Where the scratch area of the vendor's library calls begins."""
    ub_fused_bytes: int
    """The most that a fused cube and vector kernel may use."""
    l1_bytes: int
    l1_usable_bytes: int
    """What is left beside the message area of the vendor's Matmul library."""
    l0a_bytes: int
    l0b_bytes: int
    l0c_bytes: int
    bias_table_bytes: int
    l1_to_l0a_bytes_per_cycle: int
    l1_to_l0b_bytes_per_cycle: int
    line_bytes: int
    """The L2 line, and so the preferred GM alignment."""
    sector_bytes: int
    """The smallest piece into which a transfer is cut."""
    conflict_window_bytes: int
    bank_groups: int
    banks_per_group: int
    bank_switch_bytes: int
    """The address step after which a group's next bank is used."""
    group_read_ports: int
    event_ids: int
    cube_macs: dict[str, int]
    vector_dtypes: frozenset[str]
    paths: frozenset[str]
    """Hardware copy paths, written `gm>ub`."""
    features: frozenset[Feature]
    compiler_macros: dict[str, int]
    """What the vendor's compiler defines, beside `__NPU_ARCH__`."""


class Chip(Model):
    """One part. Get one from `find_chip`."""

    name: str
    title: str
    arch: Architecture
    cube_cores: int
    vector_cores: int
    clock_mhz: float
    l2_bytes: int
    memory_bytes: int
    hbm_peak_gbps: float
    costs: Costs
    evidence: Evidence
    constants: dict[str, Constant]
    """Every figure of this chip by name, with its source."""
    assumptions: tuple[str, ...] = ()
    """What was assumed to get from the name that the user typed to this part."""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def cycles_per_us(self) -> Any:
        return self.clock_mhz * self.costs.clock_ratio

    def has(self, feature: Feature) -> bool:
        return feature in self.arch.features
