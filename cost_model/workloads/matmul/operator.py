"""`matmul`: C[batch, m, n] = A[batch, m, k] x B[batch, k, n], and `grouped_matmul`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.limits import MAX_GROUPS
from cost_model.numeric import Int
from cost_model.program import Program
from cost_model.schema import Offset, Typed
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.base import L2_KEYS, Operator, required
from cost_model.workloads.matmul.definition import HAND_OVER_KEYS, MatmulDefinition, Product
from cost_model.workloads.matmul.lowering import lower
from cost_model.workloads.matmul.notes import matmul_notes
from cost_model.workloads.matmul.product_space import ProductSpace, k_parts
from cost_model.workloads.matmul.space import l1_options
from cost_model.workloads.matmul.windows import matmul_windows
from cost_model.workloads.space import Space
from cost_model.workloads.views import Axes
from cost_model.workloads.windows import TileWindow


class CubeProduct(Product):
    """The base of `matmul` and `grouped_matmul`, with their lowering."""

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        return lower(self, chip, candidates)

    def windows(self, chip: Chip, candidates: Candidates, program: Program) -> Iterator[TileWindow]:
        return matmul_windows(self, chip, candidates, program)

    def notes(self, chip: Chip) -> list[str]:
        return matmul_notes(self, chip)

    def why_not_generated(self) -> str | None:
        missing = {
            "a grouped matmul": self.op != "matmul",
            "a matmul with an epilogue": self.epilogue is not None,
            "a matmul with quantised weights (b_dtype)": self.converts_b(),
            "an FP8 matmul": self.dtype not in ("float16", "bfloat16", "float32", "int8"),
        }
        name = next((name for name, is_it in missing.items() if is_it), None)
        return (
            name
            and f"Tilewright cannot generate {name} yet; `recommend` gives the tiling and the "
            "copies"
        )

    def generated_tiling(self, tiling: Tiling) -> Tiling:
        """The generator's choices: k is not split, and blocks pass through GM, which every
        chip supports.
        """
        keys: dict[str, object] = {} if tiling.split_k or tiling.single_core else {"split_k": False}
        return tiling.model_copy(update=keys | ({"handoff": "gm"} if self.dequant else {}))

    def chosen_keys(self, program: Program) -> dict[str, Any]:
        """The keys that the lowering chose.

        The hand-over keys are set only if blocks pass between cores.
        """
        keys: dict[str, Any] = dict.fromkeys(HAND_OVER_KEYS)
        for group in program.groups:
            if group.hand_over and group.hand_over.order != "after barrier":
                is_direct = any("gm" not in (each.src, each.dst) for each in program.transfers)
                keys = {
                    "handoff": "ub" if is_direct else "gm",
                    "workspace_stages": None if is_direct else group.hand_over.slots,
                    "vector_per_cube": group.cores_per_tile,
                }
        return keys | {"split_k": program.splits_reduction or None}

    def resolve(self, chip: Chip, tiling: Tiling) -> Candidates:
        """Make the candidates of a user's tiling, with each option for missing steps,
        depths or split.
        """
        base = required(tiling.base, "base")
        *item, k = self.work_item(required(tiling.single_core, "single_core"))
        if tiling.split_k is False and k < self.k:
            raise InputError(
                "tiling.split_k", f"is false, but single_core splits k into parts of {k}"
            )
        parts = [k]
        if tiling.split_k and k == self.k:
            parts = k_parts(k, base[2], range(2, chip.cube_cores + 1))
        if not parts:
            raise InputError("tiling.split_k", f"is true, but k = {k} is only one base block")
        options = [
            (part, *a, *b)
            for part in parts
            for a, b in itertools.product(*(l1_options(tiling, s, part, base[2]) for s in (0, 1)))
        ]
        columns: list[Int] = list(np.array(options).T) if options[1:] else list(options[0])
        part, step_a, depth_a, step_b, depth_b = columns
        return Candidates(
            self.default_view(),
            (*item, part if parts[1:] else parts[0]),
            required(tiling.cores, "cores"),
            base=base,
            step_k=(step_a, step_b),
            l1_depth=(depth_a, depth_b),
            **tiling.model_dump(include={*L2_KEYS, *HAND_OVER_KEYS}),
        )


class Matmul(MatmulDefinition, CubeProduct):
    def space(self, chip: Chip, fixed: Tiling) -> Space:
        return ProductSpace(self, self, chip, fixed)

    def shapes_by_name(self) -> dict[str, Axes]:
        """A single matrix has no batch axis."""
        shapes = super().shapes_by_name()
        return shapes | {
            name: shapes[name][1:] for name in "abc" if self.batch == 1 and name in shapes
        }

    def torch_lines(self) -> list[str]:
        """The PyTorch lines of a plain matmul with B in ND."""
        a, b = "a_in" + ".mT" * self.transpose_a, "b_in" + ".mT" * self.transpose_b
        return [f"c_out = {a} @ {b}" + " + bias_in" * self.bias]


def _with_rows(sizes: tuple[int, ...]) -> tuple[int, ...]:
    if not any(sizes):
        raise ValueError("every group is empty; at least one must have a row")
    return sizes


class _Groups(Operator):
    """A separate base class, so that the groups come before n and k in the list of keys."""

    group_sizes: Annotated[
        tuple[Offset, ...],
        Field(min_length=1, max_length=MAX_GROUPS),
        Typed,
        AfterValidator(_with_rows),
    ] = Field(
        description="The number of rows of each expert, not their cumulative sum. 0 is allowed."
    )


class GroupedMatmul(CubeProduct, _Groups):
    """Each group of consecutive rows of A is multiplied by its own B."""

    op: Literal["grouped_matmul"]

    if not TYPE_CHECKING:
        m = property(lambda self: sum(self.group_sizes))
        batch = property(lambda self: 1)

    def groups(self) -> tuple[int, ...]:
        sizes = tuple(filter(None, self.group_sizes))
        return sizes if sizes[1:] else ()

    def matrices(self) -> int:
        return len(self.group_sizes)

    def space(self, chip: Chip, fixed: Tiling) -> Space:
        keys = {key: getattr(self, key) for key in Product.model_fields}
        sizes = self.groups() or (self.m,)
        keys |= {"op": "matmul", "m": max(sizes), "batch": len(sizes)}
        return ProductSpace(self, Matmul.model_construct(**keys), chip, fixed)
