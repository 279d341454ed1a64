"""A program: what the cores do. It is what is priced, what is checked and what is printed."""

from __future__ import annotations

from collections.abc import Callable
from enum import Flag, auto
from typing import Literal, NamedTuple

from cost_model.numeric import Int, Truth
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
    """Why it is broken, for a single candidate."""
    binds: Purpose = Purpose.ANY
    """What it stops."""
    entry: int = 0
    """Which value is at fault, where the key holds several."""

    @property
    def is_reported(self) -> bool:
        """Whether lint reports it: it is broken, and is not a limit of the generator alone."""
        return not self.ok and self.binds != Purpose.GENERATE

    @property
    def path(self) -> str:
        return self.field if self.field.startswith("workload") else f"tiling.{self.field}"


class CoreGroup(NamedTuple):
    """Cores of one kind that run the same body. `nest` says what `Each` loops over."""

    kind: Literal["vector", "cube"]
    cores: Int
    body: Body
    nest: LoopNest | None = None


class Program(NamedTuple):
    groups: tuple[CoreGroup, ...]
    buffers: tuple[Buffer, ...]
    """In the local memories."""
    tensors: tuple[Buffer, ...] = ()
    """In GM, in the order of the kernel's arguments. A lowering lists only its workspace."""
    slots: tuple[Slot, ...] = ()
    """Those in UB come first, in the order of `Tiling.ub_offsets`."""
    checks: tuple[Check, ...] = ()
    warm: bool = False
    l2_bypass: bool = False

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
        """Of a program that was lowered from a tiling."""
        nest = self.groups[0].nest
        if nest is None:
            raise ValueError("this program has no loop nest")
        return nest

    @property
    def on_cube(self) -> bool:
        return any(group.kind == "cube" for group in self.groups)

    @property
    def body(self) -> Body:
        """The nodes of every group."""
        return tuple(node for group in self.groups for node in group.body)

    @property
    def transfers(self) -> list[Transfer]:
        return nodes_of(self.body, Transfer)

    @property
    def computes(self) -> list[Compute]:
        return nodes_of(self.body, Compute)

    @property
    def uses_library(self) -> bool:
        """Whether a call of the vendor's library does the work, in buffers of its own."""
        return any(call.inside for call in self.computes)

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
