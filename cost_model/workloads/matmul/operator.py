"""`matmul`: C[batch, m, n] = A[batch, m, k] x B[batch, k, n]."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from cost_model.chips import Chip
from cost_model.program import Program
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.base import required
from cost_model.workloads.matmul.definition import MatmulDefinition
from cost_model.workloads.matmul.lowering import lower
from cost_model.workloads.matmul.space import MatmulSpace, l1_options
from cost_model.workloads.matmul.windows import l1_windows
from cost_model.workloads.space import Space
from cost_model.workloads.windows import TileWindow


class Matmul(MatmulDefinition):
    def space(self, chip: Chip, fixed: Tiling) -> Space:
        return MatmulSpace(self, chip, fixed)

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        return lower(self, chip, candidates)

    def windows(self, chip: Chip, candidates: Candidates, program: Program) -> Iterator[TileWindow]:
        return l1_windows(self, chip, candidates, program)

    def resolve(self, chip: Chip, tiling: Tiling) -> Candidates:
        """Where the steps or depths are left open, the candidates are the ways to fill them in."""
        base = required(tiling.base, "base")
        sides = [l1_options(tiling, side, self.k, base[2]) for side in (0, 1)]
        options = np.array([(*a, *b) for a, b in itertools.product(*sides)]).T
        step_a, depth_a, step_b, depth_b = (
            options if options.shape[1] > 1 else options[:, 0].tolist()
        )
        return Candidates(
            self.default_view(),
            self.work_item(required(tiling.single_core, "single_core")),
            required(tiling.cores, "cores"),
            base=base,
            step_k=(step_a, step_b),
            l1_depth=(depth_a, depth_b),
            **tiling.model_dump(include={"l2_slices", "core_order", "l2_bypass"}),
        )
