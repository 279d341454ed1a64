"""A kernel as it was read: its program, and the other facts that the reader found."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from cost_model.chips import Chip
from cost_model.program import Buffer, CoreGroup, Node, Position, Program, Slot, nodes_of
from tilewright.reader.binding import Binding
from tilewright.reader.cuts import CutUse
from tilewright.reader.doubt import Doubt, Reach
from tilewright.reader.gaps import ReadGap, depending_on
from tilewright.reader.limits import MAX_QUEUE_BUFFERS
from tilewright.reader.nodes import Read, ReadAllocate, ReadCompute, ReadCopy, ReadMatmul, ReadSync
from tilewright.reader.trace import Guard, Guards, Step

Site = tuple[Position, str]
"""A copy call in the source, and the GM tensor that it is given."""


class Division(NamedTuple):
    span: Position
    dividend: int
    divisor: int

    @property
    def drops_remainder(self) -> bool:
        return self.dividend > self.divisor > 0 and bool(self.dividend % self.divisor)


class Window(NamedTuple):
    """The bytes of a GM argument that SetGlobalBuffer gives to a tensor."""

    name: str
    buffer: Buffer
    start: int
    end: int
    doubt: Doubt


@dataclass(eq=False)
class CoreRun:
    """One core's nodes in order. It is `exact` if they hold every GM write that it makes."""

    core: int
    body: list[Node] = field(default_factory=list)
    exact: bool = True
    kind: object = field(default_factory=object)
    """Runs of one kind make the same calls. Only their GM addresses differ."""
    untracked_roots: set[str] = field(default_factory=set)
    """The GM arguments that were passed to something that is not modelled."""
    uncounted_roots: set[str] = field(default_factory=set)
    """The untracked arguments that may be read or written without a node for that access."""
    divisions: list[Division] = field(default_factory=list)
    """This includes at least the divisions that dropped a remainder."""
    cut_uses: dict[object, CutUse] = field(default_factory=dict)
    """The first use of each kind, for each conversion."""
    split_values: list[tuple[int, int]] = field(default_factory=list)
    """The values whose high part the code took, each with the number of low bits that it left out.
    """
    wide_windows: dict[Position, Window] = field(default_factory=dict)
    """The windows that end past the workspace of a case."""
    register_sites: set[Position] = field(default_factory=set)
    """The calls named DataCopy that move registers."""
    takes_turns: bool = False
    """Whether it waits for particular cores, so that their writes may be ordered."""
    reads_core: bool = False
    """Whether it read the number of its core. If not, all cores do the same."""
    steps: int = 0
    skipped_steps: int = 0
    """About how many more steps it would have taken without skipping iterations."""
    open_loops: set[Position] = field(default_factory=set)
    """Loops that make calls, and whose number of iterations is unknown."""
    possible_sites: set[Position] = field(default_factory=set)
    """Calls that only some iterations of a loop make, where iterations were skipped."""
    unread: dict[Position, ReadGap] = field(default_factory=dict)
    """Code that it reached and that made no node."""
    true_bytes: dict[str, int] = field(default_factory=dict)
    """The given sizes of the GM arguments that it uses."""
    tested_keys: dict[int | None, Position] = field(default_factory=dict)
    """The keys that `TILING_KEY_IS` tested, with their positions. None means an unknown key."""
    has_template_key: bool = False
    """Whether the given key chose the template arguments of the entry."""
    has_undeclared_key: bool = False
    """Whether `ASCENDC_TPL_ARGS_DECL` does not allow the given key, so that nothing was run."""
    on_zeros: CoreRun | None = None
    """A run of the same core with an input of zeros. It is set if a fill depends on data."""
    trace: list[Step] = field(default_factory=list)
    branches: dict[Position, tuple[Guard, Guards]] = field(default_factory=dict)
    """The branches and loops on data that may change the order, each with its enclosing guards."""
    paths: list[tuple[Guards, CoreRun]] = field(default_factory=list)
    """Further runs of the same core, each with a fixed side for some of these branches."""

    @property
    def sites(self) -> set[Position]:
        sites = {getattr(call, "site", call.position) for call in self.calls}
        return sites | {call.position for call in self.computes}

    def lose_track_of(self, root: str) -> None:
        self.untracked_roots.add(root)
        self.uncounted_roots.add(root)

    @cached_property
    def calls(self) -> list[Read]:
        """All calls of the body as a flat list, including those inside loops."""
        return nodes_of(self.body, Read, inside=False)

    @cached_property
    def copies(self) -> list[ReadCopy]:
        return [call for call in self.calls if isinstance(call, ReadCopy)]

    @cached_property
    def computes(self) -> list[ReadCompute]:
        return [call for call in self.calls if isinstance(call, ReadCompute)]

    @cached_property
    def fills(self) -> list[ReadCompute]:
        return [call for call in self.computes if call.is_fill]

    @cached_property
    def matmuls(self) -> list[ReadMatmul]:
        return [call for call in self.calls if isinstance(call, ReadMatmul)]

    @cached_property
    def vectors(self) -> list[ReadCompute]:
        """The calls on the vector and cube pipes, including calls of the vendor's library."""
        return [call for call in self.computes if call.api.pipe not in ("", "S")]

    @cached_property
    def allocations(self) -> list[ReadAllocate]:
        return [call for call in self.calls if isinstance(call, ReadAllocate)]

    @cached_property
    def by_site(self) -> dict[Site, list[ReadCopy]]:
        """GM copies whose size is known, by call site and GM tensor."""
        sites: dict[Site, list[ReadCopy]] = {}
        for copy in self.copies:
            if copy.gm_side and copy.moved_bytes:
                sites.setdefault((copy.site, copy.gm.buffer.name), []).append(copy)
        return sites


def first_of_each_kind(runs: Iterable[CoreRun]) -> list[CoreRun]:
    firsts: dict[object, CoreRun] = {}
    for run in runs:
        firsts.setdefault(run.kind, run)
    return list(firsts.values())


@dataclass(eq=False)
class Launch:
    """A kernel on the cores that were run, or a function that was evaluated without a caller."""

    chip: Chip
    kernel: str
    span: Position
    kind: Literal["vector", "cube"]
    runs: list[CoreRun]
    is_entry: bool = True
    block_dim: int | None = None
    launch_span: Position | None = None
    cores: int | None = None
    """How many cores run this code, if that is known."""
    fused: bool = False
    tiling_key: int | None = None
    """The key that was assumed, when none was given."""
    is_template_fragment: bool = False
    """Whether this is a function template with no caller. It may never be built for this chip."""
    is_spare: bool = False
    """Whether the file has an entry that did not reach this code."""
    uses_values: bool = False
    allocated_bytes: dict[str, int] = field(default_factory=dict)
    """The size of each GM argument, if the host code shows it."""
    binding: Binding | None = None
    auto_sync: bool = True
    """Whether it is built with `--cce-auto-sync`."""
    partner: Launch | None = None
    """For the cube cores of a mixed kernel, the launch of its vector cores."""
    stand_ins: frozenset[str] = frozenset()
    """A clause for each approximation of values that only the vendor's code knows."""
    worked_out: dict[str, Any] = field(default_factory=dict)
    """Results that several rules share."""

    @cached_property
    def kinds(self) -> list[CoreRun]:
        return first_of_each_kind(self.runs)

    @cached_property
    def program(self) -> Program:
        """The program, with a group for each core that was run.

        The group also represents the cores up to the next one that was run.
        """
        ends = [*(run.core for run in self.runs[1:]), max(self.cores or 0, self.runs[-1].core + 1)]
        groups = tuple(
            CoreGroup(self.kind, end - run.core, tuple(run.body))
            for run, end in zip(self.runs, ends, strict=True)
        )
        buffers = tuple(dict.fromkeys(each.buffer for each in self.allocations))
        tensors = tuple(dict.fromkeys(copy.gm.buffer for copy in self.copies if copy.gm_side))
        slots = tuple(
            Slot(buffer, index, buffer.start + index * buffer.size_bytes)
            for buffer in sorted(buffers, key=lambda buffer: buffer.memory != "ub")
            if buffer.start is not None
            for index in range(min(buffer.sets, MAX_QUEUE_BUFFERS))
        )
        return Program(groups, buffers, tensors, slots)

    @cached_property
    def gaps(self) -> list[ReadGap]:
        """One gap for each copy, vector call, wait or other code that was not evaluated."""
        gaps = {span: gap for run in self.runs for span, gap in run.unread.items()}
        if self.is_entry and self.block_dim is None and self.runs[0].reads_core:
            message = "only core 0 was evaluated, because `blockDim` is unknown"
            gaps.setdefault(self.span, ReadGap(self.span, message))
        for call in (call for run in self.kinds for call in run.calls):
            is_doubted = call.doubt.reach > Reach.DATA and _counts(call)
            if (call.unknowns or is_doubted) and call.position not in gaps:
                gaps[call.position] = _gap_at(call)
        possible = set[Position]().union(*(run.possible_sites for run in self.runs))
        for site in sorted(possible.difference(*(run.sites for run in self.kinds if possible))):
            gaps[site] = ReadGap(site, "only loop iterations that were skipped may make this call")
        return list(gaps.values())

    @cached_property
    def copies(self) -> list[ReadCopy]:
        return [copy for run in self.runs for copy in run.copies]

    @cached_property
    def copies_of_kinds(self) -> list[ReadCopy]:
        """The copies of one core of each kind.

        They are enough to check anything except GM addresses.
        """
        return [copy for run in self.kinds for copy in run.copies]

    @cached_property
    def by_site(self) -> dict[Site, list[ReadCopy]]:
        sites: dict[Site, list[ReadCopy]] = {}
        for run in self.runs:
            for key, copies in run.by_site.items():
                sites.setdefault(key, []).extend(copies)
        return sites

    @cached_property
    def vectors(self) -> list[ReadCompute]:
        """The vector and cube calls of one core of each kind."""
        return [call for run in self.kinds for call in run.vectors]

    @cached_property
    def allocations(self) -> list[ReadAllocate]:
        """The allocations of one core of each kind."""
        return [call for run in self.kinds for call in run.allocations]


def _counts(call: Read) -> bool:
    if isinstance(call, ReadCompute):
        return call.api.pipe not in ("", "S") or isinstance(call, ReadMatmul)
    return isinstance(call, ReadCopy | ReadSync)


def _gap_at(call: Read) -> ReadGap:
    name = (
        call.api.name if isinstance(call, ReadCompute | ReadSync) else getattr(call, "function", "")
    )
    if call.unknowns:
        return depending_on(call.position, f"this {name}", call.unknowns)
    return depending_on(call.position, f"whether this {name} runs", call.doubt.causes)
