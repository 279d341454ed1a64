"""The request type of `rope`, and the view in which its kernel loops over the heads."""

from __future__ import annotations

import math
from itertools import groupby
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.errors import InputError
from cost_model.numeric import Int, minimum, round_up
from cost_model.program import LoopNest, Program
from cost_model.schema import AnyCase, Count, Shape, omitted
from cost_model.tiling import Candidates
from cost_model.workloads.base import Operator, Work
from cost_model.workloads.reference import Reference
from cost_model.workloads.rope.lowering import Rotated, Rotation, RotationLowering
from cost_model.workloads.space import AxisRange, Structure
from cost_model.workloads.tensors import Tensor, dense
from cost_model.workloads.views import Axes, Lift

_DTYPES = ("float16", "bfloat16", "float32")
_MAX_RANK = 5
_MOST_UB_BYTES_PER_ELEMENT = 32
"""This includes two sets of buffers, the temporaries and the tables."""


def _in_our_spelling(mode: Any) -> Any:
    return "interleaved" if mode == "interleave" else mode


_Mode = Annotated[Literal["half", "interleaved"], BeforeValidator(_in_our_spelling), AnyCase]


class Rope(Operator):
    """`x * cos + rotated(x) * sin`. The last axis of `shape` is one head."""

    op: Literal["rope"]
    shape: Shape
    k_shape: Shape | None = omitted("The shape of a key that is rotated with the same cos and sin.")
    cos_shape: Shape | None = omitted(
        "The shape of cos and sin. Default: one row for all heads of a token."
    )
    rotary_mode: _Mode = Field("half", description="Which two elements of a head form a pair.")
    rotary_dim: Count | None = omitted(
        "How many elements at the start of a head are rotated. Default: all."
    )
    in_place: bool = Field(False, description="Overwrite the inputs.")

    family = "rope"

    @model_validator(mode="after")
    def _check_rope(self) -> Self:
        shape, width, table = self.shape, self._width(), self._table_shape()
        if self.dtype not in _DTYPES:
            raise ValueError(f"dtype must be one of {', '.join(_DTYPES)}, not {self.dtype}")
        if len(shape) > _MAX_RANK:
            raise ValueError(f"shape has {len(shape)} axes; merge some to have at most {_MAX_RANK}")
        if width % 2:
            raise ValueError(
                f"rotary_dim is {width}, but elements rotate in pairs; use {width + 1}"
            )
        if table[-1] != width:
            raise ValueError(f"cos_shape must end in rotary_dim, {width}, not in {table[-1]}")
        for key, own in (("shape", shape), ("k_shape", self.k_shape or shape)):
            if len(own) != len(shape):
                raise ValueError(f"k_shape has {len(own)} axes, but shape has {len(shape)}")
            if own[-1] < width:
                raise ValueError(f"{key} ends in {own[-1]}, which is less than rotary_dim, {width}")
            sizes = zip(table[:-1], own, strict=False)
            if len(table) > len(own) or any(n not in (1, size) for n, size in sizes):
                raise ValueError(
                    f"cos_shape is {list(table)}, which does not broadcast to {key}, {list(own)}"
                )
        return self

    def _width(self) -> int:
        return self.rotary_dim or (self.cos_shape or self.shape)[-1]

    def _table_shape(self) -> Axes:
        """The shape of cos and sin.

        By default, the heads are on the axis where the key's shape differs, or else on the
        axis before the last.
        """
        if self.cos_shape:
            return (*[1] * (len(self.shape) - len(self.cos_shape)), *self.cos_shape)
        outer = self.shape[:-1]
        sizes = enumerate(zip(outer, self.k_shape or outer, strict=False))
        heads = [axis for axis, (query, key) in sizes if query != key][-1:]
        heads = heads or [len(outer) - 1] * (len(outer) > 1)
        return (*(1 if axis in heads else size for axis, size in enumerate(outer)), self._width())

    def _shapes(self) -> dict[str, Axes]:
        return {"query": self.shape, "key": self.k_shape} if self.k_shape else {"x": self.shape}

    def _result(self, name: str) -> str:
        return name if self.in_place else "y" if name == "x" else f"{name}_embed"

    def _runs(self) -> list[tuple[bool, list[int]]]:
        """Neighbouring axes merge if the tables vary along all of them, or along none."""
        shapes, table = self._shapes().values(), self._table_shape()
        axes = [axis for axis in range(len(table) - 1) if any(own[axis] > 1 for own in shapes)]
        runs = [(varies, list(run)) for varies, run in groupby(axes, lambda a: table[a] > 1)]
        # A single token keeps its axis, so that the view has one rank for any number of tokens.
        return runs if any(varies for varies, _ in runs) else [(True, []), *runs]

    def _merged(self, sizes: tuple[Int, ...]) -> Axes:
        return tuple(int(math.prod(sizes[axis] for axis in run)) for _, run in self._runs())

    def _rotation(self) -> Rotation:
        rotated = tuple(
            Rotated(name, self._result(name), self._merged(shape), shape[-1])
            for name, shape in self._shapes().items()
        )
        varies = tuple(varies for varies, _ in self._runs())
        return Rotation(self.dtype, rotated, varies, self._width(), self.rotary_mode != "half")

    def default_view(self) -> Axes:
        return (*self._merged(self.shape), self._width())

    def clipped(self, view: Axes, tile: tuple[Int, ...]) -> tuple[Int, ...]:
        """A tile takes whole pairs, and whole groups of the heads that share a head of the key."""
        self._check_view(view)
        if len(tile) == len(self.shape) != len(view):
            tile = (*self._merged(tuple(map(minimum, tile, self.shape))), tile[-1])
        return tuple(map(round_up, super().clipped(view, tile), self._rotation().granules))

    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]:
        """Heads are cut only if the smallest tile of whole heads may not fit."""
        *outer, width = self.default_view()
        rotation = self._rotation()
        *granules, pair = rotation.granules
        share = math.prod(granules) / math.prod(outer)
        least = sum(math.prod(each.sizes) * each.head_size for each in rotation.rotated) * share
        is_whole = pair == width or least * _MOST_UB_BYTES_PER_ELEMENT <= chip.arch.ub_usable_bytes
        step, line = 2 * block_elements(self.dtype), 2 * chip.arch.line_bytes // size_of(self.dtype)
        last = AxisRange(width, step, line, low=width if is_whole else 1)
        return [*map(AxisRange, outer, granules, granules), last]

    def _check_view(self, view: Axes) -> None:
        if view != self.default_view():
            raise InputError("tiling.view", f"must be {list(self.default_view())}, or left out")

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        self._check_view(candidates.view)
        nest = self.nest(candidates)
        return RotationLowering(chip, self._rotation(), nest, candidates.buffers).program()

    def lower_for_ranges(self, chip: Chip, nest: LoopNest, lifted: Lift) -> Program:
        rotation = self._rotation()
        rotated = tuple(
            each._replace(sizes=tuple(map(lifted, each.sizes)), head_size=lifted(each.head_size))
            for each in rotation.rotated
        )
        rotation = rotation._replace(rotated=rotated, width=lifted(rotation.width))
        return RotationLowering(chip, rotation, nest, 1).program()

    def shapes_by_name(self) -> dict[str, Axes]:
        return super().shapes_by_name() | dict.fromkeys(
            ("cos", "sin"), self.cos_shape or self._table_shape()
        )

    def axis_nouns(self, view: Axes) -> tuple[str, ...]:
        varies = self._rotation().tables_vary
        if varies in ((True,), (True, False), (False, True), (False, True, False)):
            nouns = ["token" if each else "head" for each in varies]
            return (*["sequence"] * (len(varies) == 3), *nouns[-2:], "col")
        return super().axis_nouns(view)

    def torch_lines(self) -> list[str]:
        lines = [
            "width = cos_in.shape[-1]",
            "first, second = slice(0, width // 2), slice(width // 2, width)",
        ]
        if self.rotary_mode == "interleaved":
            lines[1] = "first, second = slice(0, width, 2), slice(1, width, 2)"
        return [*lines, "first, second = (..., first), (..., second)", *self._rotations("clone")]

    def _rotations(self, copy: str) -> list[str]:
        lines = []
        for name in self._shapes():
            x, y = f"{name}_in", f"{self._result(name)}_out"
            lines += [
                f"{y} = {x}.{copy}()",
                f"{y}[first] = {x}[first] * cos_in[first] - {x}[second] * sin_in[first]",
                f"{y}[second] = {x}[second] * cos_in[second] + {x}[first] * sin_in[second]",
            ]
        return lines

    def work(self, operand_bytes: float) -> Work:
        return Work(sum(map(math.prod, self._shapes().values())), "elements")

    def tensors(self) -> list[Tensor]:
        shapes, dtype = self._shapes().items(), self.dtype
        tables = [dense(name, dtype, "input", self._table_shape()) for name in ("cos", "sin")]
        if self.in_place:
            return [*(dense(name, dtype, "updated", shape) for name, shape in shapes), *tables]
        return [
            *(dense(name, dtype, "input", shape) for name, shape in shapes),
            *tables,
            *(dense(self._result(name), dtype, "output", shape) for name, shape in shapes),
        ]

    def reference(self) -> Reference:
        width = self._width()
        first, second = f"0:{width // 2}", f"{width // 2}:{width}"
        if self.rotary_mode == "interleaved":
            first, second = f"0:{width}:2", f"1:{width}:2"
        lines = [f"first, second = np.s_[..., {first}], np.s_[..., {second}]"]
        return Reference.computing(self.tensors(), [*lines, *self._rotations("copy")])
