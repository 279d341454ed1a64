"""What evaluation yields and rules read: plain records of what a kernel did on each core."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from cost_model.chips import Chip
from cost_model.chips import Feature as ChipFeature
from cost_model.copies import Call, Footprint, Violation
from tilewright.reader.front.tokens import Span

Scalar = bool | int | float | str
"""A value that the user gives for a name in the source."""


class Reach(IntEnum):
    """How sure we are that an event happens."""

    SURE = 0
    DATA = 1
    """It depends on what a tensor holds, so some input reaches it."""
    LIKELY = 2
    """Past an unknown guard, such as an early return or the first test of a loop."""
    BRANCH = 3
    """In one of several branches, chosen by something unknown."""
    GUESS = 4
    """As BRANCH, and the known values may well rule the branch out."""


class Doubt(NamedTuple):
    reach: Reach = Reach.SURE
    names: frozenset[str] = frozenset()
    """The values that would settle it."""

    def plus(self, other: Doubt) -> Doubt:
        return Doubt(max(self.reach, other.reach), self.names | other.names)


class Region(NamedTuple):
    """A local buffer, or a GM tensor as declared, in bytes from the start of `root`.

    A GM root is a kernel argument. A local root is an allocation, at `address` if that is known.
    """

    memory: str | None
    root: str
    start: int | None = 0
    size: int | None = None
    address: int | None = None
    missing: frozenset[str] = frozenset()
    origin: Span | None = None
    buffers: int = 1

    @property
    def is_anchored(self) -> bool:
        """Whether offsets count from a known place, so that cores can be compared."""
        return bool(self.root) and "?" not in self.root


class Access(NamedTuple):
    """A tensor operand. `offset` counts bytes from the start of the region's root."""

    region: Region
    name: str
    offset: int | None
    element_bytes: int | None
    misaligned_by: int | None = None
    """The local address modulo 32, which may be known when the address is not."""
    unwrapped_offset: int | None = None
    """What the offset would be, had its 32-bit arithmetic not wrapped."""
    lease: int = 0
    """Which AllocTensor it came from."""

    @property
    def room(self) -> int | None:
        """Bytes from here to the end of the region."""
        start, size = self.region.start, self.region.size
        if start is None or size is None or self.offset is None:
            return None
        return start + size - self.offset


class Argument(NamedTuple):
    """A size or stride as the code computed it, before any cast cut it short."""

    exact: int
    held: int
    origin: Span | None
    in_bytes: bool
    """It comes from `sizeof`, or from a given value that has "byte" in its name."""
    scale: int
    """How it was last converted: 4 after `n * 4` or `n * ITEM_SIZE`, -32 after `n / 32`, or 0."""


@dataclass(eq=False)
class Event:
    span: Span
    doubt: Doubt
    times: int = field(default=1, kw_only=True)
    """Above 1 when it also stands for skipped iterations."""


@dataclass(eq=False)
class Allocation(Event):
    """`live` is everything that its pipe or pool holds from here on, this one last."""

    name: str
    memory: str
    address: int | None
    buffers: int | None
    buffer_bytes: int | None
    end: int
    """The least that the memory must hold."""
    live: tuple[Allocation, ...] = ()
    by_hand: bool = False
    in_pool: Region | None = None
    buffers_origin: Span | None = None


class Descriptor(NamedTuple):
    """A copy's parameters, read against the vendor's limits."""

    call: Call
    violations: tuple[Violation, ...]
    footprint: Footprint | None


@dataclass(eq=False)
class Copy(Event):
    site: Span
    api: str
    src: Access
    dst: Access
    descriptor: Descriptor | None
    arguments: dict[str, Argument]
    missing: frozenset[str]
    atomic: bool = False
    barriers: int = 0
    """How many times this core has synchronised with the others."""
    batch: int = 0
    """Copies of one batch were issued with no wait or computation between them."""
    gm_repeats: tuple[tuple[int, int], ...] = ()
    """The count and byte step of each skipped loop that it stands for."""
    counts_for_coverage: bool = True

    @cached_property
    def footprint(self) -> Footprint | None:
        return self.descriptor.footprint if self.descriptor else None

    @cached_property
    def moved_bytes(self) -> int:
        """0 if unknown."""
        return self.footprint.moved_bytes if self.footprint else 0

    @cached_property
    def gm_side(self) -> str | None:
        memories = {self.dst.region.memory: "dst", self.src.region.memory: "src"}
        return memories.get("gm")

    @cached_property
    def gm(self) -> Access:
        return self.src if self.src.region.memory == "gm" else self.dst

    @cached_property
    def local(self) -> Access:
        return self.dst if self.src.region.memory == "gm" else self.src

    @cached_property
    def checked(self) -> bool:
        local = [side for side in (self.src, self.dst) if side.region.memory != "gm"]
        return self.footprint is not None and all(side.room is not None for side in local)


class Operand(NamedTuple):
    """`extent` is the bytes from its start that the call touches; strides are in blocks."""

    access: Access
    extent: int | None = None
    block_stride: int | None = None
    repeat_stride: int | None = None
    needs_alignment: bool = False


@dataclass(eq=False)
class Vector(Event):
    """A vector instruction or library call. The first operand is written."""

    api: str
    operands: tuple[Operand, ...]
    repeats: int | None = None
    repeat_argument: Argument | None = None
    strides: dict[str, Argument] = field(default_factory=dict)


@dataclass(eq=False)
class Feature(Event):
    """A call to an API that only some chips have."""

    api: str
    feature: ChipFeature


class Division(NamedTuple):
    """An integer division that dropped a remainder."""

    span: Span
    dividend: int
    divisor: int


@dataclass(eq=False)
class CoreRun:
    """One core's events in order. It is `exact` if they hold every GM write that it makes."""

    core: int
    events: list[Event] = field(default_factory=list)
    exact: bool = True
    untracked_roots: set[str] = field(default_factory=set)
    """GM arguments handed to something that is not modelled."""
    divisions: set[Division] = field(default_factory=set)
    register_sites: set[Span] = field(default_factory=set)
    """Calls named DataCopy that turned out to move registers."""
    takes_turns: bool = False
    """It waits for particular cores, so their writes may be ordered."""
    reads_core: bool = False
    """It asked which core it is. Until one does, all cores do the same."""
    steps: int = 0
    skipped_steps: int = 0
    """About how many more it would have taken, had no iteration been skipped."""
    possible_sites: set[Span] = field(default_factory=set)
    """Copies that a skipped iteration may make."""

    @cached_property
    def copies(self) -> list[Copy]:
        return [event for event in self.events if isinstance(event, Copy)]

    @cached_property
    def by_site(self) -> dict[tuple[Span, str], list[Copy]]:
        """GM copies whose size is known, by call site and GM tensor."""
        sites: dict[tuple[Span, str], list[Copy]] = {}
        for copy in self.copies:
            if copy.gm_side and copy.footprint and copy.footprint.moved_bytes:
                sites.setdefault((copy.site, copy.gm.region.root), []).append(copy)
        return sites


@dataclass(eq=False)
class Launch:
    """A kernel on the cores that matter, or a function evaluated alone."""

    chip: Chip
    kernel: str
    span: Span
    runs: list[CoreRun]
    is_entry: bool = True
    block_dim: int | None = None
    launch_span: Span | None = None
    cores: int | None = None
    """How many cores run this code, if that is known."""
    fused: bool = False
    tiling_key: int | None = None
    """The key that was assumed, when none was given."""
    is_template_fragment: bool = False
    """A function template with no caller, which may never be built for this chip."""
    is_spare: bool = False
    """Code that the file has an entry for, which did not reach it."""
    uses_values: bool = False
    allocated_bytes: dict[str, int] = field(default_factory=dict)
    """By GM argument, where the host code shows it."""
    worked_out: dict[str, Any] = field(default_factory=dict)
    """Results that several rules share."""

    @cached_property
    def copies(self) -> list[Copy]:
        return [copy for run in self.runs for copy in run.copies]

    @cached_property
    def by_site(self) -> dict[tuple[Span, str], list[Copy]]:
        sites: dict[tuple[Span, str], list[Copy]] = {}
        for run in self.runs:
            for key, copies in run.by_site.items():
                sites.setdefault(key, []).extend(copies)
        return sites

    @cached_property
    def vectors(self) -> list[Vector]:
        return [event for run in self.runs for event in run.events if isinstance(event, Vector)]

    @cached_property
    def allocations(self) -> list[Allocation]:
        return [event for run in self.runs for event in run.events if isinstance(event, Allocation)]
