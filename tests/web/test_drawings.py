"""What the service works out for the page, held to the loop nest and the estimate."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.web.tile_map import core_of, tile_map
from cost_model.passes.distribution import distribute
from cost_model.program import (
    CORE,
    Block,
    Let,
    Loop,
    LoopNest,
    Program,
    for_each_tile,
    value_of,
)
from cost_model.workloads import OPERATORS

ADD = {"op": "add", "shape": [1000, 1001], "dtype": "float16"}
WORKLOADS = [
    ADD,
    {"op": "mul", "shape": [3, 50], "dtype": "float16"},
    {"op": "gelu", "shape": [2**20, 2**20], "dtype": "float16"},
    {"op": "softmax", "shape": [32, 131072], "dtype": "float32"},
    {"op": "load", "shape": [4096, 4096], "dtype": "float16", "shared": True},
    {"op": "broadcast", "shape": [1, 4096], "to": [2048, 4096], "dtype": "float16"},
    {"op": "cat", "shapes": [[4096, 1000], [4096, 24]], "axis": 1, "dtype": "float16"},
    {"op": "sum", "shape": [8192, 3000], "axes": [0], "dtype": "float32"},
    {"op": "nd2nz", "shape": [1000, 1000], "dtype": "float16"},
    {"op": "matmul", "m": 2000, "n": 4096, "k": 1024, "dtype": "float16"},
]


def cells(drawn):
    return [tile for row in drawn.rows for tile in row]


def trial(api, workload, tiling):
    reply = api.post("/web/trial", json={"chip": "910b2", "workload": workload, "tiling": tiling})
    assert reply.status_code == 200, reply.text
    return reply.json()


def best_of(api, workload):
    return api.post("/v1/recommend", json={"chip": "910b2", "workload": workload}).json()["best"]


@st.composite
def nests(draw):
    view = tuple(draw(st.lists(st.integers(1, 6), min_size=1, max_size=3)))
    tile = tuple(draw(st.integers(1, size)) for size in view)
    reduced = tuple(axis for axis in range(len(view)) if draw(st.booleans()))
    cores = draw(st.integers(1, 9))
    per_reduction = math.prod(-(-view[axis] // tile[axis]) for axis in reduced)
    return LoopNest(view, tile, cores, reduced, draw(st.integers(1, min(cores, per_reduction))))


@given(nests())
def test_tiles_cover_the_view_once_and_are_dealt_as_they_are_priced(nest):
    tiles = cells(tile_map(nest, len(nest.view)))
    covered = np.zeros(nest.view, int)
    for tile in tiles:
        covered[tuple(slice(a, a + n) for a, n in zip(tile.start, tile.extent, strict=True))] += 1
        assert tile.tail == (tile.extent != nest.tile)
    assert (covered == 1).all()
    assert sum(math.prod(tile.extent) for tile in tiles) == covered.size
    taken = Counter(tile.core for tile in tiles)
    assert len(taken) == nest.useful_cores
    assert taken[0] == max(taken.values()) == nest.busiest.tiles


@st.composite
def sliced_or_segmented_nests(draw):
    nest = draw(nests())
    if not nest.reduced and draw(st.booleans()):
        lengths = tuple(draw(st.lists(st.integers(1, 6), min_size=2, max_size=3)))
        view = (*nest.view[:-1], sum(lengths))
        nest = replace(nest, view=view, segments=lengths, segment_axis=len(view) - 1)
    return replace(nest, slices=draw(st.integers(1, 3)))


def tiles_taken(nest, body, values):
    """Run a core's loops. The empty block stands for the work on a tile."""
    for node in body:
        if isinstance(node, Let):
            values[node.name] = value_of(node.value, values)
        elif isinstance(node, Loop):
            piece, total = node.piece, value_of(node.piece.total, values)
            for start in range(0, total, piece.step):
                values |= {piece.start: start, piece: min(piece.step, total - start)}
                yield from tiles_taken(nest, node.body, values)
        elif not node.body:
            start = [values[piece.start] for piece in nest.pieces]
            start[-1] += values[nest.segment.start] if nest.segments else 0
            yield tuple(start), tuple(values[piece] for piece in nest.pieces), values[CORE]
        elif isinstance(node, Block) or value_of(node.condition, values) > 0:
            yield from tiles_taken(nest, node.body, values)


@given(sliced_or_segmented_nests())
def test_each_tile_is_drawn_on_the_core_that_takes_it_in_the_kernel(nest):
    body = distribute(Program.over(nest, (), (for_each_tile(Block(())),))).body
    taken = [each for core in range(nest.cores) for each in tiles_taken(nest, body, {CORE: core})]
    drawn = [(each.start, each.extent, each.core) for each in cells(tile_map(nest, len(nest.view)))]
    assert sorted(taken) == sorted(drawn)
    assert max(Counter(core for *_, core in taken).values()) == nest.busiest.tiles


def test_each_l2_slice_is_dealt_to_all_cores():
    nest = LoopNest((5, 2), (1, 1), cores=3, slices=2)
    cores = [core_of(nest, place) for place in itertools.product(range(5), range(2))]
    assert cores == [0, 0, 1, 1, 2, 2, 0, 0, 1, 2]


def test_no_tile_of_a_cat_crosses_into_the_next_input():
    drawn = tile_map(LoopNest((1, 19), (1, 8), 2, segments=(10, 1, 8), segment_axis=1), 2)
    assert [(t.start[1], t.extent[1], t.part, t.tail, t.core) for t in cells(drawn)] == [
        (0, 8, 0, False, 0),
        (8, 2, 0, True, 0),
        (10, 1, 1, False, 1),
        (11, 8, 2, False, 1),
    ]


def test_a_huge_grid_is_sampled_with_its_ends_and_every_core():
    tiles = cells(tile_map(LoopNest((2**20 - 1, 2**20 - 1), (2, 2), 48), 2))
    assert len(tiles) == 48 * 48
    assert (tiles[0].start, tiles[-1].start, tiles[-1].extent) == ((0, 0), (2**20 - 2,) * 2, (1, 1))
    assert {tile.core for tile in tiles} == set(range(48))


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda each: each["op"])
def test_the_trial_of_the_best_is_the_best_and_its_timeline_keeps_order(api, workload):
    best = best_of(api, workload)
    reply = trial(api, workload, best["tiling"])
    assert (reply["tiling"], reply["estimate"]) == (best["tiling"], best["estimate"])
    assert math.prod(reply["tiles"]["counts"]) == best["estimate"]["tiles"]
    check_order(reply["timeline"])


def check_order(timeline):
    """A lane's bars follow each other, and so do its rounds."""
    bars = sorted(timeline["bars"], key=lambda bar: bar["pipe"])
    assert max(bar["round"] for bar in bars) + 1 == timeline["rounds_shown"] <= timeline["rounds"]
    assert all(0 <= bar["wait_us"] < bar["end_us"] - bar["start_us"] for bar in bars)
    for first, second in itertools.pairwise(bars):
        if first["pipe"] == second["pipe"]:
            assert first["end_us"] <= second["start_us"]
            assert first["round"] <= second["round"]


MATMUL = {"op": "matmul", "m": 64, "n": 64, "k": 512, "dtype": "float16"}
DEEP = {"single_core": [64, 64, 512], "base": [64, 64, 64], "step_k": [1, 1], "l1_depth": [3, 2]}


@pytest.mark.parametrize(
    ("chip", "workload", "tiling"),
    [
        ("310p3", ADD, {"view": [1001000], "tile": [8192], "cores": 8}),
        ("910a", {**ADD, "op": "copy"}, {"tile": [4, 1001], "cores": 30}),
        ("910a", MATMUL, {**DEEP, "cores": 1}),
        ("910b2", MATMUL, {**DEEP, "cores": 1}),
        ("910b2", ADD, {"view": [1001000], "tile": [512], "cores": 8, "buffers": 8}),
    ],
)
def test_a_tiling_with_no_kernel_still_has_a_timeline(api, chip, workload, tiling):
    request = {"chip": chip, "workload": workload, "tiling": tiling}
    assert api.post("/v1/kernel", json=request).status_code == 422
    check_order(api.post("/web/trial", json=request).json()["timeline"])


@pytest.mark.parametrize(("buffers", "overlaps"), [(1, False), (2, True)])
def test_the_timeline_overlaps_load_and_compute_only_with_two_buffers(api, buffers, overlaps):
    tiling = {"view": [1001000], "tile": [8192], "cores": 32, "buffers": buffers}
    reply = trial(api, ADD, tiling)
    bars = {(bar["pipe"], bar["round"]): bar for bar in reply["timeline"]["bars"]}
    assert (bars["mte2", 1]["start_us"] < bars["vector", 0]["end_us"]) == overlaps
    running_us = reply["estimate"]["time_us"] - reply["estimate"]["launch_us"]
    assert bars["mte3", 3]["end_us"] == pytest.approx(running_us, rel=0.2)


def test_the_timeline_stores_a_reduction_only_at_its_end(api):
    workload = {"op": "sum", "shape": [64, 1024], "axes": [0], "dtype": "float32"}
    timeline = trial(api, workload, {"tile": [4, 512], "cores": 1})["timeline"]
    assert [bar["round"] for bar in timeline["bars"] if bar["pipe"] == "mte3"] == [15]


def test_a_trial_places_its_buffers_apart_and_an_estimate_agrees(api):
    reply = trial(api, ADD, {"view": [1001000], "tile": [8192], "cores": 32})
    assert reply["estimate"]["terms"]["bank_conflicts"]["us"] == 0
    request = {"chip": "910b2", "workload": reply["workload"], "tiling": reply["tiling"]}
    assert api.post("/v1/estimate", json=request).json() == reply["estimate"]


def test_the_form_has_every_key_of_every_operator(api):
    operators = api.get("/web/form").json()["operators"]
    assert {op: {"op", *(field["name"] for field in operators[op])} for op in operators} == {
        op: set(kind.keys_of(op)) for op, kind in OPERATORS.items()
    }


@pytest.mark.parametrize("path", ["/", "/docs", "/assets/main.js", "/assets/swagger-ui.css"])
def test_files_come_with_a_policy_that_allows_no_other_host(api, path):
    reply = api.get(path)
    assert reply.status_code == 200
    assert "default-src 'none'; script-src 'self';" in reply.headers["content-security-policy"]


@pytest.mark.parametrize("path", ["missing.js", "charts", "%2e%2e/form.py", "a%00b"])
def test_only_the_static_files_are_served(api, path):
    assert api.get(f"/assets/{path}").status_code == 404
