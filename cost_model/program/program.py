"""A program: what the cores do. It is what is priced, what is checked and what is printed."""

from __future__ import annotations

from collections.abc import Callable
from enum import Flag, auto
from typing import Literal, NamedTuple

import numpy as np

from cost_model.numeric import Int, Num, Truth
from cost_model.program.memory import Buffer, Slot
from cost_model.program.nest import LoopNest
from cost_model.program.nodes import Body, Compute, Transfer
from cost_model.program.walking import nodes_of


class Purpose(Flag):
    """What is done with a tiling. Each has its own limits."""

    ESTIMATE = auto()
    RECOMMEND = auto()
    GENERATE = auto()
    ANY = ESTIMATE | RECOMMEND | GENERATE


class Check(NamedTuple):
    """A limit. `field` is a key of the tiling, or a path that starts with `workload`."""

    ok: Truth
    rule: str
    field: str
    message: Callable[[], str]
    """Returns why the limit is broken, for a single candidate."""
    binds: Purpose = Purpose.ANY
    """The uses of the tiling that a broken limit prevents."""
    entry: int = 0
    """Which value is at fault, where the key holds several."""

    @property
    def is_reported(self) -> bool:
        """Whether lint reports it: it is broken, and is not a limit of the generator alone."""
        return not self.ok and self.binds != Purpose.GENERATE

    @property
    def path(self) -> str:
        return self.field if self.field.startswith("workload") else f"tiling.{self.field}"


class HandOver(NamedTuple):
    """How a group of vector cores takes turns with the program's cube group.

    The data goes through the GM workspace, or directly from L0C to UB and from UB to L1. In a
    `round trip`, each side needs the other's result before it can reuse a slot.
    """

    order: Literal["from cube", "to cube", "round trip", "after barrier"]
    slots: Int = 1
    """How many blocks can be in progress at the same time."""


class Stalls(NamedTuple):
    """The amounts of work in attention that make all pipes of the busiest core idle."""

    tasks: Num
    """Blocks of queries."""
    rows: Num
    masked_queries: Num
    blocks: Num
    """Blocks of keys."""
    wide_products: Num
    """Multiplications, in millions, if the head size of V is above the cube's usual block."""


Setup = Literal["attention", "groups", "weight conversion", "dequantisation", "mixed cores"]
"""What a kernel prepares when it starts, beyond what every kernel does."""
VectorWork = Literal["plain", "softmax", "epilogue", "weight conversion"]
"""What the vector cores of a kernel with cube cores compute."""


class CoreGroup(NamedTuple):
    """Cores of one kind that run the same body. `nest` says what `Each` loops over.

    A group may have a multiple of its nest's cores. That many then take each tile together: the
    body is what one of them does, and its transfers describe the tensors that all of them move.
    """

    kind: Literal["vector", "cube"]
    cores: Int
    body: Body
    nest: LoopNest | None = None
    hand_over: HandOver | None = None
    """It is set for each group after the first, in a program for both cube and vector cores."""
    stalls: Stalls | None = None
    vector_work: VectorWork = "plain"

    @property
    def uses_library(self) -> bool:
        """Whether a call of the vendor's library does the work, in buffers of its own."""
        return any(call.inside for call in nodes_of(self.body, Compute))

    @property
    def cores_per_tile(self) -> int:
        if self.nest is None or self.nest.is_dynamic or self.cores is self.nest.cores:
            return 1
        return int(np.max(self.cores // self.nest.cores, initial=1))


class Program(NamedTuple):
    groups: tuple[CoreGroup, ...]
    """A lowering puts its cube group first."""
    buffers: tuple[Buffer, ...]
    """The buffers in the local memories."""
    tensors: tuple[Buffer, ...] = ()
    """In GM, in the order of the kernel's arguments. A lowering lists only its workspace."""
    slots: tuple[Slot, ...] = ()
    """The slots in UB come first, in the order of `Tiling.ub_offsets`."""
    checks: tuple[Check, ...] = ()
    warm: bool = False
    l2_bypass: bool = False
    setups: tuple[Setup, ...] = ()
    splits_reduction: bool = False
    """For a program with several groups, whether the workspace holds partial results, and not only
    hand-overs.
    """
    sized_by: tuple[tuple[str, str], ...] = ()
    """For a local memory, the key of the tiling to change when it overflows, if that is not
    the usual key.
    """

    @classmethod
    def over(
        cls,
        nest: LoopNest,
        buffers: tuple[Buffer, ...],
        body: Body,
        *,
        tensors: tuple[Buffer, ...] = (),
        checks: tuple[Check, ...] = (),
    ) -> Program:
        """A program of one core group. Only cube cores can use the memories other than UB."""
        on_cube = any(buffer.memory != "ub" for buffer in buffers)
        group = CoreGroup("cube" if on_cube else "vector", nest.cores, body, nest)
        return cls((group,), buffers, tensors, checks=checks)

    @property
    def nest(self) -> LoopNest:
        """The loop nest of a program that was lowered from a tiling."""
        nest = self.groups[0].nest
        if nest is None:
            raise ValueError("this program has no loop nest")
        return nest

    @property
    def on_cube(self) -> bool:
        return "cube" in [group.kind for group in self.groups]

    @property
    def body(self) -> Body:
        """The nodes of every group."""
        return sum([group.body for group in self.groups], ())

    @property
    def transfers(self) -> list[Transfer]:
        return nodes_of(self.body, Transfer)

    @property
    def computes(self) -> list[Compute]:
        return nodes_of(self.body, Compute)

    @property
    def uses_library(self) -> bool:
        return any(group.uses_library for group in self.groups)

    @property
    def ub_slots(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.buffer.memory == "ub"]

    @property
    def waits_for_loads(self) -> bool:
        """False for a kernel that never uses what it loads, so that its copies just queue."""
        return any(not each.is_load for each in self.transfers)

    def buffer(self, name: str) -> Buffer:
        return next(buffer for buffer in self.buffers if buffer.name == name)

    def with_bodies(self, change: Callable[[CoreGroup], Body]) -> Program:
        groups = tuple(group._replace(body=change(group)) for group in self.groups)
        return self._replace(groups=groups)
