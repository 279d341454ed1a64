"""What a cube core does: the scores S = Q x K^T of a block, and then its output P x V."""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.dtypes import block_elements, size_of
from cost_model.isa import FRACTAL_ROWS, instruction
from cost_model.numeric import Int, ceil_div, maximum, minimum, pick, round_up
from cost_model.program import (
    WORKSPACE,
    Block,
    Body,
    Buffer,
    Compute,
    Dim,
    Each,
    Loop,
    Operand,
    Piece,
    Place,
    Size,
    Transfer,
    Variable,
    divide_up,
    loop,
)
from cost_model.workloads.attention import flags
from cost_model.workloads.attention.blocks import FLOAT_BYTES, Blocks, columns_dim
from cost_model.workloads.attention.definition import BATCH, HEAD, KEY, KV_HEAD, QUERY


class CubeSide:
    def __init__(self, blocks: Blocks) -> None:
        self.blocks, self.attention, self.chip = blocks, blocks.attention, blocks.chip
        self.buffers = tuple(self._buffers())
        self._places = {each.name: Operand(Place.of(each)) for each in self.buffers}
        self._keys = Piece("keyPiece", "keyOffset", blocks.extents[KEY], blocks.key_step)
        self._rows = divide_up(blocks.extents[HEAD] * blocks.extents[QUERY], FRACTAL_ROWS)

    def body(self) -> Body:
        attention, chip = self.attention, self.chip
        queries = (self._queries(f"q{part}", width) for part, width in attention.parts.items())
        tile = (
            Block((self._scores(),), "S = Q x K^T"),
            flags.ready(chip, flags.SCORES, "FIX"),
            flags.wait(chip, flags.WEIGHTS),
            Block((self._output(),), "P x V"),
            flags.ready(chip, flags.OUTPUT, "FIX"),
        )
        return (Each("unit", (*queries, Each("tile", tile))),)

    def _queries(self, name: str, width: int) -> Transfer:
        dims = self.blocks.query_dims(name, columns_dim(width))
        return Transfer(name, self.attention.dtype, "gm", "l1", "q1", dims, engine="nd2nz")

    def _scores(self) -> Loop:
        blocks, keys, loads = self.blocks, self._keys, []
        for part, width in self.attention.parts.items():
            columns = Piece("kColumns", "kColumn", width, min(blocks.k_columns, width))
            depth = Piece("depth", "depthOffset", columns, blocks.side)
            load = self._cache(f"k{part}", columns_dim(width, columns))
            loads.append(Loop(columns, (load, Loop(depth, self._product("q1", keys, depth)))))
        store = self._handed_over(blocks.key_dim(keys, 1), blocks.keys)
        return Loop(keys, (*self._pages(), *loads, store))

    def _output(self) -> Loop:
        blocks, keys, width = self.blocks, self._keys, self.attention.value_dim
        columns = Piece("vColumns", "vColumn", width, blocks.v_columns)
        part = Piece("part", "partOffset", columns, blocks.side)
        along = columns_dim(width, columns)
        loads = [self._cache("k" if self.attention.shares_kv else "v", along)]
        if not blocks.is_direct:
            dims = blocks.slot_dims(blocks.key_dim(keys, 1), blocks.keys)
            weights = Transfer(WORKSPACE, self.attention.dtype, "gm", "l1", "p1", dims)
            weights.engine = "nd2nz"
            weights.times_per_tile = pick(blocks.holds_weights, 1, along.tile_count)
            loads.append(weights)
        products = Loop(keys, (*loads, Loop(part, self._product("p1", part, keys))))
        return Loop(columns, (products, self._handed_over(along, blocks.values)))

    def _product(self, left: str, width: Size, depth: Size) -> Body:
        """The calls for one product.

        Sizes are padded to whole fractals, and each fractal is one repeat.
        """
        m, n = self._rows, divide_up(width, FRACTAL_ROWS)
        k = divide_up(depth, block_elements(self.attention.dtype))

        def call(name: str, buffers: str, repeats: Size) -> Compute:
            operands = tuple(self._places[each] for each in buffers.split())
            return Compute(instruction(self.chip, name), operands, repeats=repeats)

        to_l0 = call("LoadData", f"a0 {left}", m * k), call("LoadData", "b0 kv1", n * k)
        return *to_l0, call("Mmad", "c0 a0 b0", m * n * k)

    def _cache(self, name: str, columns: Dim) -> Transfer:
        """A load of K or V. No copy crosses from one page into the next."""
        blocks, page = self.blocks, self.attention.page_size
        batch, head, token, _ = blocks.strides[name]
        keys = blocks.key_dim(self._keys, token)
        if page:
            pages = ceil_div(self.attention.kv_len, page)
            on_grid = (blocks.nest.tile[KEY] % keys.tile == 0) & (
                (page % keys.tile == 0) | (keys.tile % page == 0)
            )
            count = pick(on_grid, maximum(keys.tile_count, pages), keys.tile_count + pages - 1)
            keys = keys._replace(tile=minimum(keys.tile, page), tile_count=count)
        dims = blocks.dim(BATCH, batch), blocks.dim(KV_HEAD, head), keys, columns
        return Transfer(name, self.attention.dtype, "gm", "l1", "kv1", dims, engine="nd2nz")

    def _pages(self) -> Body:
        """The scalar unit reads the number of each page from the block table."""
        if not (page := self.attention.page_size):
            return ()
        table = next(each for each in self.attention.tensors() if each.name == "block_table")
        number = Variable("page", 0, table.elements - 1)
        operands = (Operand(Place.of(table.buffer)),)
        read = Compute(instruction(self.chip, "GetValue"), operands, result=number)
        return loop("pageInPiece", divide_up(self._keys, page), lambda _: (read,))

    def _handed_over(self, columns: Dim, pitch: Int) -> Transfer:
        target = "ub" if self.blocks.is_direct else "gm"
        dims = self.blocks.slot_dims(columns, pitch)
        return Transfer(WORKSPACE, "float32", "l0c", target, "c0", dims, engine="fixpipe")

    def _buffers(self) -> Iterator[Buffer]:
        """Q stays in L1 during the loop over the keys.

        Pieces of K and of V alternate in one queue.
        """
        blocks, attention, arch = self.blocks, self.attention, self.chip.arch
        dtype, rows, sets = attention.dtype, blocks.rows, blocks.sets
        size, group = size_of(dtype), max(block_elements(dtype), FRACTAL_ROWS)
        keys, head = round_up(blocks.key_step, group), round_up(attention.head_dim, group)
        v_columns = round_up(blocks.v_columns, group)
        columns = maximum(round_up(blocks.k_columns, group), v_columns)
        yield Buffer("q1", "temporary", dtype, rows * head * size, 1, "raw", "l1")
        yield Buffer("kv1", "input", dtype, keys * columns * size, sets, "raw", "l1")
        width = pick(blocks.holds_weights, blocks.keys, keys)
        slots = blocks.depth if blocks.is_direct else sets
        yield Buffer("p1", "input", dtype, rows * round_up(width, group) * size, slots, "raw", "l1")
        sizes = {
            "a": (rows * maximum(min(head, blocks.side), keys) * size, arch.l0a_bytes),
            "b": (keys * minimum(columns, blocks.side) * size, arch.l0b_bytes),
            "c": (rows * maximum(keys, v_columns) * FLOAT_BYTES, arch.l0c_bytes),
        }
        for name, (block, room) in sizes.items():
            count = pick(2 * block <= room, sets, 1)
            if name == "c":
                yield Buffer("c0", "output", "float32", block, count, "raw", "l0c")
            else:
                yield Buffer(f"{name}0", "input", dtype, block, count, "raw", f"l0{name}")
