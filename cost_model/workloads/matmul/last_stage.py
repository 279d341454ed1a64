"""What the vector cores do after a barrier: add the parts of a split k, and work on whole rows."""

from __future__ import annotations

from dataclasses import replace

from cost_model.dtypes import BLOCK_BYTES
from cost_model.numeric import always, ceil_div, round_up
from cost_model.program import (
    WORKSPACE,
    Body,
    Buffer,
    HandOver,
    Loop,
    Node,
    Piece,
    Place,
    Transfer,
    rewritten,
)
from cost_model.tiling import Candidates
from cost_model.workloads.matmul.definition import ACCUMULATOR_BYTES
from cost_model.workloads.matmul.epilogue import PRODUCTS
from cost_model.workloads.matmul.sides import K
from cost_model.workloads.matmul.tile_formula import SETS, UbNeeds
from cost_model.workloads.matmul.vector_stages import Stage
from cost_model.workloads.matmul.walk import BlockWalk
from cost_model.workloads.vector import Vectors

_NARROWEST_TILE = 256


def last_stage(walk: BlockWalk, room_bytes: int) -> Stage:
    matmul, chip, parts = walk.matmul, walk.chip, walk.nest.counts[K]
    formula, is_split = matmul.output_formula(), not always(parts == 1)
    needs = UbNeeds.of(chip, formula)
    needs = needs._replace(element=needs.element + is_split * SETS * ACCUMULATOR_BYTES)
    rows, columns = formula.shape
    width = min(columns, needs.columns_in(room_bytes))
    if not formula.graph().reduces:
        share = round_up(ceil_div(rows * columns, chip.vector_cores), BLOCK_BYTES)
        width = min(width, max(share, _NARROWEST_TILE))
    height = min(int(needs.rows_in(room_bytes, width)), ceil_div(rows, chip.vector_cores))
    cores = walk.nest.cores * walk.vector_per_cube
    while True:
        tiling = Candidates((rows, columns), (height, width), cores, buffers=SETS)
        program = formula.lower(chip, tiling)
        # A row that takes several passes needs more buffers than one that a tile holds whole.
        used = sum(each.size_bytes * each.sets for each in program.buffers)
        used += is_split * SETS * program.buffer(PRODUCTS[0]).size_bytes
        if used <= room_bytes or height * width <= _NARROWEST_TILE:
            break
        height, width = (
            (height // 2, width) if height > 1 else (1, round_up(width // 2, BLOCK_BYTES))
        )
    total = program.buffer(PRODUCTS[0])
    partial = total._replace(name="partial")

    def adding(load: Transfer) -> Loop:
        own = program.buffer(load.buffer)
        places = map(Place.of, (own, own, partial))
        add = Vectors(chip).call("Add", *places, count=program.nest.window().span(own.strides))
        again = replace(load, buffer=partial.name, times_per_tile=parts - 1)
        return Loop(Piece("one", "part", parts - 1, 1), (again, add))

    def from_workspace(node: Node) -> Body:
        if not isinstance(node, Transfer) or node.operand not in PRODUCTS:
            return (node,)
        load = replace(node, operand=WORKSPACE)
        return (load, adding(load)) if is_split else (load,)

    (group,) = program.groups
    body = rewritten(group.body, from_workspace)
    buffers: list[Buffer] = [*program.buffers, *[partial] * is_split]
    workspace = parts * (rows * matmul.n * ACCUMULATOR_BYTES)
    return Stage(group._replace(body=body, hand_over=HandOver("after barrier")), buffers, workspace)
