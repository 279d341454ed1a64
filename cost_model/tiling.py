"""A tiling as users write it, and a batch of them as the model reads it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal

import numpy as np
from pydantic import Field
from typing_extensions import TypeVar

from cost_model.limits import MAX_BUFFERS, MAX_LOCAL_OFFSETS, MAX_SETTING
from cost_model.numeric import Int
from cost_model.records import changed
from cost_model.schema import AnyCase, Count, Counts, Model, Offset, Typed, Whole, omitted

CoreOrder = Annotated[Literal["same", "staggered"], AnyCase]
Transpose = Annotated[Literal["vector", "nddma"], AnyCase]
PackRows = Annotated[Literal["none", "loads", "stores", "both"], AnyCase]
Handoff = Annotated[Literal["gm", "ub"], AnyCase]
Setting = Annotated[int, Field(ge=1, le=MAX_SETTING), Whole]
_Pair = Annotated[tuple[Setting, ...], Field(min_length=2, max_length=2), Typed]
_THREE = Field(min_length=3, max_length=3)
_N = TypeVar("_N", bound=Int, default=Int, covariant=True)


class Tiling(Model):
    """How a kernel divides its work into tiles and between cores.

    As `fixed`, it may have only some of the keys.
    """

    view: Counts | None = omitted(
        "The shape that the kernel iterates over. Default: the shape of the workload."
    )
    tile: Counts | None = omitted(
        "The size of a tile on each axis of `view`, in elements. Tail blocks are smaller."
    )
    single_core: Annotated[tuple[Count, ...], _THREE, Typed] | None = omitted(
        "matmul: [m, n, k] of one work item."
    )
    base: Annotated[tuple[Setting, ...], _THREE, Typed] | None = omitted(
        "matmul: [m, n, k] of one Mmad (the base block)."
    )
    step_k: _Pair | None = omitted(
        "matmul: the number of base blocks along k in each L1 load, for [a, b]."
    )
    l1_depth: _Pair | None = omitted("matmul: the number of base blocks that L1 holds, for [a, b].")
    split_k: bool | None = omitted(
        "matmul: whether k is split across cores. `single_core` gives the size of the parts. "
        "Without it, the best size is chosen."
    )
    handoff: Handoff | None = omitted(
        "matmul: how blocks pass between cube and vector cores: through gm, or directly (ub)."
    )
    workspace_stages: Annotated[int, Field(ge=1, le=MAX_BUFFERS), Whole] | None = omitted(
        "matmul: the number of blocks that the GM workspace holds for each cube core. Default: 4."
    )
    vector_per_cube: Annotated[int, Field(ge=1, le=2), Whole] | None = omitted(
        "matmul: the number of vector cores for each cube core. Default: 2."
    )
    block_q: Setting | None = omitted(
        "attention: the number of rows of Q in one block. They may be from several heads of one "
        "group."
    )
    block_kv: Setting | None = omitted("attention: the number of keys in one block.")
    pipeline_depth: Annotated[int, Field(ge=1, le=MAX_BUFFERS), Whole] | None = omitted(
        "attention: the number of blocks in progress between cube and vector cores. Default: "
        "the best."
    )
    cores: Setting | None = omitted("The number of cores to launch (blockDim).")
    reduce_splits: Setting | None = omitted("The number of cores that share one reduction.")
    buffers: Annotated[int, Field(ge=1, le=MAX_BUFFERS), Whole] | None = omitted(
        "The number of buffers in each queue. 2 is double buffering. Default: 1."
    )
    l2_slices: Setting | None = omitted(
        "The number of L2 slices. Each slice is finished before the next one starts."
    )
    core_order: CoreOrder | None = omitted("The order in which cores read data that they share.")
    l2_bypass: bool | None = omitted("Read the inputs with the L2 hint disabled.")
    nz_c0_stride: Setting | None = omitted("The stride between NZ column groups in UB, in blocks.")
    transpose: Transpose | None = omitted(
        "permute: the unit that transposes the last axis. Default: vector."
    )
    pack_rows: PackRows | None = omitted(
        "The copies that move rows of under 64 B as one burst, with a Gather in UB. Default: none."
    )
    ub_offsets: Annotated[tuple[Offset, ...], Field(max_length=MAX_LOCAL_OFFSETS), Typed] | None = (
        omitted(
            "The address of each buffer in bytes, in this order: inputs, outputs, their second "
            "buffers, temporary buffers."
        )
    )


def defaults(*keys: str) -> dict[str, Any]:
    """Return the value of each key that has the same effect as leaving the key out."""
    return {key: getattr(Candidates, key) for key in keys}


def notable_settings(tiling: Tiling) -> dict[str, Any]:
    """What is worth showing of a tiling: no addresses, and no option that is switched off."""
    settings = tiling.model_dump(mode="json", exclude={"ub_offsets"})
    off = defaults("l2_slices", "core_order", "l2_bypass", "reduce_splits", "pack_rows")
    return {key: value for key, value in settings.items() if value != off.get(key)}


@dataclass(frozen=True)
class Candidates(Generic[_N]):
    """Tilings that share one structure, with no default left open. Only numbers may be arrays.

    `Candidates[int]` is a single one, which holds no array.
    """

    view: tuple[int, ...]
    tile: tuple[_N, ...]
    cores: _N
    reduce_splits: _N | int = 1
    buffers: int = 1
    l2_slices: _N | int = 1
    core_order: str = "same"
    l2_bypass: bool = False
    nz_c0_stride: _N | None = None
    transpose: str = "vector"
    pack_rows: str = "none"
    base: tuple[_N, ...] = ()
    step_k: tuple[_N, ...] = ()
    l1_depth: tuple[_N, ...] = ()
    handoff: str | None = None
    workspace_stages: int | None = None
    vector_per_cube: int | None = None
    step_mn: tuple[int, int] = (1, 1)
    """Base blocks along m and n per L1 load. Only a TCubeTiling sets it, and it is not priced."""
    block_q: _N | int = 0
    block_kv: _N | int = 0
    pipeline_depth: _N | int = 0
    ub_offsets: tuple[int, ...] = ()
    avoid_bank_conflicts: bool = False
    """Choose addresses and strides that are not given to avoid conflicts, instead of packing."""

    def is_batch(self) -> bool:
        numbers = (self.cores, *self.tile, *self.step_k, *self.l1_depth, self.pipeline_depth)
        return any(isinstance(number, np.ndarray) for number in numbers)

    def at(self, index: int) -> Candidates[int]:
        """One of the candidates, in plain numbers."""
        return self._map(lambda array: int(array[index]))

    def as_batch(self) -> Candidates:
        """A single candidate as a batch of one."""
        batch: Candidates = self
        return changed(batch, cores=np.array([self.cores]))

    def where(self, kept: np.ndarray) -> Candidates:
        return self._map(lambda array: array[kept])

    def key(self) -> Hashable:
        """Return a key that is equal for equal batches."""
        return tuple(vars(self._map(np.ndarray.tobytes)).values())

    def _map(self, change: Callable[[np.ndarray], object]) -> Candidates[Any]:
        fields: dict[str, object] = {}
        for name, value in vars(self).items():
            if type(value) is np.ndarray:
                fields[name] = change(value)
            elif value and type(value) is tuple:
                fields[name] = tuple([change(n) if type(n) is np.ndarray else n for n in value])
        return changed(self, **fields)
