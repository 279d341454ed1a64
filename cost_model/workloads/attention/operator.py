"""`attention`: prefill and decode, with grouped heads, MLA, a causal mask and a paged KV cache."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cost_model.chips import Chip
from cost_model.program import Program
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.attention.blocks import Blocks
from cost_model.workloads.attention.definition import AttentionDefinition
from cost_model.workloads.attention.lowering import blocks_of, lower
from cost_model.workloads.attention.notes import LIBRARY_NOTE, tiling_notes
from cost_model.workloads.attention.space import USUAL_DEPTHS, AttentionSpace, candidates_of
from cost_model.workloads.attention.windows import windows_of
from cost_model.workloads.base import required
from cost_model.workloads.space import Space
from cost_model.workloads.windows import TileWindow


class Attention(AttentionDefinition):
    def space(self, chip: Chip, fixed: Tiling) -> Space:
        return AttentionSpace(self, chip, fixed)

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        return lower(self, chip, candidates)

    def windows(self, chip: Chip, candidates: Candidates, program: Program) -> Iterator[TileWindow]:
        return windows_of(blocks_of(self, chip, candidates), program)

    def notes(self, chip: Chip) -> list[str]:
        return [LIBRARY_NOTE]

    def tiling_notes(self, chip: Chip, program: Program) -> list[str]:
        turns = program.groups[1].hand_over
        return list(tiling_notes(Blocks(self, chip, program.nest, turns.slots if turns else 1)))

    def why_not_generated(self) -> str | None:
        return (
            "Tilewright cannot generate attention kernels yet; `recommend` gives the tiling and "
            "the copies"
        )

    def resolve(self, chip: Chip, tiling: Tiling) -> Candidates:
        """Make the candidates of a user's tiling.

        If it has no depth, each usual depth is a candidate.
        """
        candidates = candidates_of(
            self,
            required(tiling.block_q, "block_q"),
            required(tiling.block_kv, "block_kv"),
            tiling.pipeline_depth or np.array(USUAL_DEPTHS),
            required(tiling.cores, "cores"),
        )
        given = tiling.model_dump(include={"reduce_splits", "core_order", "l2_bypass"})
        return replace(candidates, **given)
