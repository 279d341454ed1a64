"""What is known about a chip. The values live in the data files beside this module."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from cost_model.chips.costs import Costs, Evidence
from cost_model.schema import Model

if TYPE_CHECKING:
    from cost_model.numeric import Num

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
CopyTrait = Literal[
    "fixpipe_to_l1_is_nz",
    "load_3d_cannot_transpose_bytes",
    "load_3d_needs_repeat_stride",
    "nd2nz_to_ub_lacks_float32",
    "nd2nz_uses_reserved_ub",
    "padding_value_fills_block",
    "remote_gm",
    "tik",
    "zero_repeats_undefined",
]


class Constant(Model):
    """One figure, with its unit and where it comes from."""

    value: int | float | list[str] | dict[str, int]
    unit: str
    status: Literal["published", "fitted", "assumed"]
    source: str


class CopySupport(Model):
    """The copy APIs of one architecture. `cost_model.isa` defines the APIs and their fields."""

    paths: dict[str, str]
    """For each API that it has, the paths, written `gm>ub ub>gm`."""
    element_bytes: dict[str, tuple[int, ...]] = Field({})
    """The element sizes of an `API`, or of an `API path`, that does not support all sizes."""
    fields: dict[str, dict[str, int | str]] = Field({})
    """What differs from a field's definition. A key is `Struct.field`, then any conditions on
    the path, such as `src=gm`. Later entries win."""
    traits: frozenset[CopyTrait] = frozenset()
    """Behaviour that the tables above cannot express."""


class HostSide(Model):
    """How an operator's host code sees an architecture."""

    soc_name: str
    """The name for each part that does not state its own `Chip.soc_name`."""
    file_names: str
    """A regular expression that matches the paths of files that are only for this architecture."""
    reports_usable_ub: bool = False
    """Whether the platform calls leave out the reserved UB."""
    message_bytes: int = 0
    """What PlatformAscendC takes from UB and L1, for messages between cube and vector cores."""


class Architecture(Model):
    """What every part of one generation shares. `id` is the value of `__NPU_ARCH__`."""

    id: str
    name: str
    products: str
    position: int
    """Its place when architectures are listed."""
    costs_from: str | None = None
    """The architecture whose cost constants it uses until it has measured runs."""
    copies: CopySupport
    host: HostSide
    ub_bytes: int
    ub_usable_bytes: int
    """What a kernel may use with default compiler options."""
    ub_scratch_start_bytes: int
    """Where the scratch area of the vendor's library calls begins."""
    ub_fused_bytes: int
    """The most that a fused cube and vector kernel may use."""
    l1_bytes: int
    l1_usable_bytes: int
    """The L1 that remains after the message area of the vendor's Matmul library."""
    l0a_bytes: int
    l0b_bytes: int
    l0c_bytes: int
    bias_table_bytes: int
    l1_to_l0a_bytes_per_cycle: int
    l1_to_l0b_bytes_per_cycle: int
    line_bytes: int
    """The L2 line, and so the preferred GM alignment."""
    sector_bytes: int
    """The smallest piece into which a transfer is split."""
    conflict_window_bytes: int
    bank_groups: int
    banks_per_group: int
    bank_switch_bytes: int
    """The address step after which a group's next bank is used."""
    group_read_ports: int
    event_ids: int
    mutex_ids: int = 0
    """If it has any, each buffer of a queue on a vector core takes one, and no event ID."""
    cube_macs: dict[str, int]
    vector_dtypes: frozenset[str]
    paths: frozenset[str]
    """Hardware copy paths, written `gm>ub`."""
    features: frozenset[Feature]
    compiler_macros: dict[str, int]
    """The macros that the vendor's compiler defines, in addition to `__NPU_ARCH__`."""


class Chip(Model):
    """One part. Get one from `find_chip`."""

    name: str
    title: str
    """The name for display. For a profile, it includes the name of the file."""
    soc_version: str
    """As the vendor's platform calls report it."""
    soc_name: str
    """The name in `AICore().AddConfig`, which may differ only in letter case."""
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
    def cycles_per_us(self) -> Num:
        return self.clock_mhz * self.costs.clock_ratio

    def has(self, feature: Feature) -> bool:
        return feature in self.arch.features
