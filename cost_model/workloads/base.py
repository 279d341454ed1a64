"""What every operator provides: its request type, search space, lowering and reference."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, ParamSpec, Self, TypeVar, cast

from pydantic import Field, model_validator

from cost_model.chips import Chip
from cost_model.dtypes import DType, block_elements, size_of
from cost_model.errors import InputError
from cost_model.limits import MAX_ELEMENTS
from cost_model.numeric import Int, minimum
from cost_model.program import (
    WORKSPACE,
    LoopNest,
    Program,
)
from cost_model.schema import AnyCase, Model, Offset, Offsets, Shape, omitted
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.layout import nest_of
from cost_model.workloads.packing import is_narrow
from cost_model.workloads.reference import Reference
from cost_model.workloads.space import AxisRange, Space, Structure, TileSpace
from cost_model.workloads.tensors import Tensor, dense
from cost_model.workloads.views import Axes, Lift, check_rank, dense_strides, merge
from cost_model.workloads.windows import TileWindow, tile_windows

L2_KEYS = ("l2_slices", "core_order", "l2_bypass")
_T = TypeVar("_T")
_P = ParamSpec("_P")


class Work(NamedTuple):
    """The amount of work in a workload, in the unit that its users expect."""

    amount: float
    unit: Literal["bytes", "elements", "updates", "flops"]


class RowLengths(NamedTuple):
    """The length and the type of the rows that are contiguous in GM, but get separate
    blocks in UB.
    """

    loaded: tuple[tuple[int, str], ...] = ()
    stored: tuple[tuple[int, str], ...] = ()


def remembered(method: Callable[_P, _T]) -> Callable[_P, _T]:
    """Cache the results of an operator's method.

    The arguments must be hashable. Do not change a result.
    """

    @wraps(method)
    def remembering(*arguments: _P.args, **keys: _P.kwargs) -> _T:
        operator = arguments[0]
        try:
            results = object.__getattribute__(operator, "_results")
        except AttributeError:
            object.__setattr__(operator, "_results", results := {})
        if (key := (method, arguments[1:], *keys.items())) not in results:
            results[key] = method(*arguments, **keys)
        return cast(_T, results[key])

    return remembering


class Operator(Model):
    __slots__ = ("_results",)  # A slot is not copied, compared or pickled with the fields.

    op: str
    dtype: DType
    cache: Annotated[Literal["cold", "warm"], AnyCase] = Field(
        "cold", description="`warm` means that the tensors were just used, so they may be in L2."
    )

    family: ClassVar[str]
    """The name of a group of operators whose measured runs are evidence for each other."""
    ops_of_own_kind: ClassVar[tuple[str, ...]] = ()
    """The operators whose copies differ from those of the rest of the family."""

    @abstractmethod
    def lower(self, chip: Chip, candidates: Candidates) -> Program: ...

    @abstractmethod
    def tensors(self) -> list[Tensor]:
        """Return the tensors, in the order of the kernel's arguments."""

    @abstractmethod
    def reference(self) -> Reference: ...

    @abstractmethod
    def default_view(self) -> Axes: ...

    @classmethod
    def keys_of(cls, op: str) -> list[str]:
        """The keys that one of this type's operators takes."""
        return list(cls.model_fields)

    def as_request(self) -> dict[str, Any]:
        """Its keys in their usual spelling, without those that have their default."""
        return {"op": self.op, **self.model_dump(mode="json", exclude_defaults=True)}

    def arguments(self) -> list[Tensor]:
        """The pointers that the kernel takes, apart from a workspace."""
        return self.tensors()

    def kind(self) -> str:
        """A run is evidence only for workloads of its own kind. Chip profiles store these names.

        The kind is the family, with whatever makes the hardware work in another way.
        """
        return self.op if self.op in self.ops_of_own_kind else self.family

    def warnings(self) -> list[str]:
        """Warnings about results of the kernel that its user may not expect."""
        return []

    def views(self) -> list[Axes]:
        """The views worth searching."""
        return [self.default_view()]

    def tiling_keys(self) -> set[str]:
        """The keys of a tiling that mean something to this operator."""
        packing = {"pack_rows"} if len(self.packings()) > 1 else set()
        return {"view", "tile", "cores", "buffers", "ub_offsets", *L2_KEYS} | packing

    def row_lengths(self) -> RowLengths:
        return RowLengths()

    @remembered
    def packings(self) -> tuple[str, ...]:
        """The values of `pack_rows` that change the kernel, after `none`."""
        loads, stores = (any(is_narrow(*each) for each in side) for side in self.row_lengths())
        applies = {"none": True, "stores": stores, "loads": loads, "both": loads and stores}
        return tuple(name for name, holds in applies.items() if holds)

    def reduced_axes(self, view: Axes) -> Axes:
        return ()

    def on_cube(self) -> bool:
        return False

    def choices(self, chip: Chip) -> dict[str, tuple[Any, ...]]:
        """Structural choices other than the view, buffers and bypass.

        The simplest value is first.
        """
        return {}

    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]:
        """The tiles worth searching, along each axis of the view."""
        *outer, last = structure["view"]
        line = chip.arch.line_bytes // size_of(self.dtype)
        return [*map(AxisRange, outer), AxisRange(last, block_elements(self.dtype), line)]

    def space(self, chip: Chip, fixed: Tiling) -> Space:
        return TileSpace(self, chip, fixed)

    def work(self, operand_bytes: float) -> Work:
        return Work(operand_bytes, "bytes")

    def notes(self, chip: Chip) -> list[str]:
        """What a user should know about how this workload is carried out."""
        return []

    def tiling_notes(self, chip: Chip, program: Program) -> list[str]:
        """What a user should know about the tiling of a single candidate."""
        return []

    def why_not_generated(self) -> str | None:
        """Return the reason, if the workload has a predicted time but its kernel cannot be
        generated.
        """
        return None

    def require_generated(self) -> None:
        if reason := self.why_not_generated():
            raise InputError("workload", reason)

    def generated_tiling(self, tiling: Tiling) -> Tiling:
        """A tiling or a part of one, with the choices that the generator is limited to."""
        return tiling

    def lower_for_ranges(self, chip: Chip, nest: LoopNest, lifted: Lift) -> Program:
        """The program of a `nest` whose sizes the host gives. This workload is one of its shapes.

        The nest's view is `views()[0]`. `lifted` gives a size or a stride for any of the shapes.
        """
        raise InputError("workload.op", f"{self.op} cannot be generated for ranges of shapes")

    def shapes_by_name(self) -> dict[str, Axes]:
        """Return the shape of each tensor, as the caller of an operator sees it."""
        return {each.name: each.shape for each in self.tensors()}

    def axis_nouns(self, view: Axes) -> tuple[str, ...]:
        """The noun for one index on each axis of a view. A kernel's names are made from these."""
        if len(view) == 1:
            return ("element",)
        return (*(f"outer{axis}" for axis in range(len(view) - 3)), "plane", "row", "col")[
            -len(view) :
        ]

    def torch_lines(self) -> list[str]:
        """The same as the lines of `reference`, but for PyTorch and for any shape."""
        raise NotImplementedError

    def nest(self, candidates: Candidates) -> LoopNest:
        return nest_of(candidates, self.reduced_axes(candidates.view))

    def windows(self, chip: Chip, candidates: Candidates, program: Program) -> Iterator[TileWindow]:
        """What a single candidate moves, for each operand and each distinct shape of tile."""
        for transfer in {(each.operand, each.is_load): each for each in program.transfers}.values():
            if transfer.operand != WORKSPACE:
                yield from tile_windows(chip, program.nest, transfer)

    def chosen_keys(self, program: Program) -> dict[str, Any]:
        """The keys of a tiling that the lowering gave a value, where the tiling had none."""
        return {}

    def resolve(self, chip: Chip, tiling: Tiling) -> Candidates:
        """Fill in the defaults of a user's tiling."""
        view = tiling.view or self.default_view()
        tile = self.clipped(view, required(tiling.tile, "tile"))
        cores = required(tiling.cores, "cores")
        reduced = self.reduced_axes(view)
        single = bool(reduced) and all(
            tile[axis] == size for axis, size in enumerate(view) if axis not in reduced
        )
        can_split = "reduce_splits" in self.tiling_keys()
        splits = tiling.reduce_splits or (cores if single and can_split else 1)
        given = tiling.model_dump(exclude={"view", "tile", "cores", "reduce_splits"})
        return Candidates(view, tile, cores, splits, **given)

    def clipped(self, view: Axes, tile: tuple[Int, ...]) -> tuple[Int, ...]:
        """A user's tile, no larger than the view."""
        if len(tile) != len(view):
            fitting = [list(each) for each in self.views() if len(each) == len(tile)]
            hint = f", or add view {fitting[0]}" if fitting else ""
            raise InputError(
                "tiling.tile",
                f"{list(tile)} does not fit the view {list(view)}; give {len(view)} sizes{hint}",
            )
        return tuple(map(minimum, tile, view))


class Shaped(Operator):
    """An operator on one shape, whose inputs may be windows of larger tensors."""

    shape: Shape
    strides: Offsets | None = omitted(
        "The strides of the inputs in elements, if they are not dense."
    )
    offset_bytes: Offset = Field(
        0, description="The offset at which the inputs start in their tensors."
    )

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        check_rank("strides", self.strides, len(self.shape))
        size = size_of(self.dtype)
        if self.offset_bytes % size:
            below = self.offset_bytes // size * size
            raise ValueError(
                f"offset_bytes {self.offset_bytes} is not the start of an element; use {below} "
                f"or {below + size}"
            )
        span = sum((n - 1) * step for n, step in zip(self.shape, self.input_strides(), strict=True))
        if span > MAX_ELEMENTS:
            raise ValueError(f"strides reach element {span}, past the limit of {MAX_ELEMENTS}")
        return self

    def input_strides(self) -> Axes:
        return self.strides or dense_strides(self.shape)

    def tensors(self) -> list[Tensor]:
        return [self.input(), dense("out", self.dtype, "output", self.default_view())]

    def input(self) -> Tensor:
        offset = self.offset_bytes // size_of(self.dtype)
        return Tensor("x", self.dtype, "input", self.shape, self.input_strides(), offset)

    def check_dense_rows(self) -> None:
        """For an operator that cannot take an input whose last axis is strided."""
        if self.input_strides()[-1] != 1 and self.shape[-1] > 1:
            raise ValueError("strides must end in 1; copy the window to a dense tensor first")

    def operand_strides(self) -> list[Axes]:
        """The strides of every operand over the default view. They decide what can merge."""
        return [self.input_strides(), dense_strides(self.shape)]

    def default_view(self) -> Axes:
        return self.shape

    def views(self) -> list[Axes]:
        return [merge(self.default_view(), self.operand_strides())[0]]

    def elements(self) -> int:
        return math.prod(self.shape)


def required(value: _T | None, key: str) -> _T:
    if value is None:
        raise InputError(f"tiling.{key}", "is missing; give it, or ask for a recommendation")
    return value
