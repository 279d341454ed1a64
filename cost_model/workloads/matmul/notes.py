"""What a user should know about how a matmul is carried out."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.limits import MAX_LISTED_GROUPS
from cost_model.workloads.matmul.definition import Product


def matmul_notes(matmul: Product, chip: Chip) -> list[str]:
    notes = []
    if matmul.groups():
        notes.append(
            f"{len(matmul.groups())} of the {matmul.matrices()} groups have rows, and only their "
            "weights are read. Each work item is inside one group, and the work items are "
            "assigned to the cores in turn."
        )
    if len(set(matmul.groups())) > MAX_LISTED_GROUPS:
        notes.append(
            f"A recommendation lists the copies for {MAX_LISTED_GROUPS} of the group sizes. The "
            "tail blocks of the other groups differ only in their number of rows."
        )
    if matmul.converts_b():
        notes.append(
            f"The vector cores convert each block of B to {matmul.dtype} before the cube uses "
            "it. They do this again for each row of base blocks."
        )
    if matmul.fixpipe_scales():
        notes.append("Fixpipe applies the scales as it writes C, so no vector core is needed.")
    if matmul.has_vector_output():
        formula = matmul.output_formula()
        if formula.graph().reduces:
            notes.append("The epilogue needs whole rows, so it starts when all of C is computed.")
        elif formula.shape[-1] < matmul.n:
            notes.append("Each base block must hold matching columns of both halves of n.")
    if chip.has("split_cores") and (matmul.dequant or matmul.op != "matmul"):
        notes.append("The fixed time of this kernel is fitted to runs of the vendor's library.")
    return notes
