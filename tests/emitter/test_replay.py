"""The replay of the busiest core, held to the closed form that stands for it in a search."""

from functools import cache

import pytest

from cost_model import Tiling
from cost_model.chips import find_chip
from cost_model.passes import finished
from cost_model.pricing import derive, price, replay
from cost_model.pricing.durations import PricedDurations
from cost_model.pricing.terms import instructions, overlap
from cost_model.search import resolve_tiling, with_arguments
from cost_model.workloads import read_workload
from tests.emitter.cases import CHIPS, FAMILIES

SQUARE = {"shape": [4096, 4096]}
ROWS = {"tile": [2, 4096], "cores": 32}
TABLE = {"shape": [50000, 512], "indices": 32768}
BLOCKS = {"single_core": [512, 512, 4096], "base": [128, 128, 64], "cores": 16}
CASES = {
    "load": (SQUARE, ROWS),
    "copy": (SQUARE, ROWS),
    "elementwise": ({"op": "add", "shape": [3001 * 4099]}, {"tile": [8192], "cores": 40}),
    "gelu": ({"shape": [2**20, 2**20]}, {"tile": [1, 4096], "cores": 48}),
    "cast": ({**SQUARE, "to": "float32"}, ROWS),
    "softmax": ({"shape": [32, 2**19]}, {"tile": [1, 8192], "cores": 32, "reduce_splits": 2}),
    "norms": ({"op": "layer_norm", **SQUARE}, {"tile": [1, 4096], "cores": 32}),
    "fused": ({**SQUARE, "formula": "silu(x) * y"}, {"tile": [1, 4096], "cores": 32}),
    "sum": ({"shape": [8192, 3000], "axes": [0]}, {"tile": [32, 256], "cores": 12}),
    "cat": ({"shapes": [[4096, 1024], [4096, 3072]], "axis": 1}, {"tile": [8, 1024], "cores": 32}),
    "slice": ({**SQUARE, "step": [1, 2]}, {"tile": [2, 2048], "cores": 32}),
    "pad": ({**SQUARE, "before": [3, 5], "after": [1, 2]}, {"tile": [2, 4103], "cores": 32}),
    "broadcast": ({"shape": [4096, 1], "to": [4096, 4096]}, ROWS),
    "permute": ({**SQUARE, "perm": [1, 0]}, {"tile": [128, 128], "cores": 32}),
    "nd2nz": (SQUARE, {"tile": [16, 512], "cores": 32}),
    "nz2nd": (SQUARE, {"tile": [16, 512], "cores": 32}),
    "gather": (TABLE, {"tile": [32, 512], "cores": 32}),
    "index_add": (TABLE, {"tile": [32, 512], "cores": 32}),
    "matmul": ({"m": 4096, "n": 4096, "k": 4096}, BLOCKS),
}

CLOSE = (0.92, 1.05)
EARLY_RELEASE = (0.6, 0.9)
"""A kernel frees its input after its last use. The closed form of two buffers ignores that."""
INDICES = (0.5, 1.4)
"""The scalar unit waits for each tile's indices, but then runs beside the copies. The closed form
puts it in a queue, between a load and a store."""
RATIOS = {
    ("broadcast", 2): EARLY_RELEASE,
    **{(family, buffers): INDICES for family in ("gather", "index_add") for buffers in (1, 2)},
}


@cache
def _kernel(family, chip_name, buffers):
    keys, tiling = CASES[family]
    chip, workload = find_chip(chip_name), read_workload({"op": family, "dtype": "half", **keys})
    depth = {"step_k": [4, 4], "l1_depth": [4 * buffers] * 2}
    tiling = Tiling(**tiling, **(depth if family == "matmul" else {"buffers": buffers}))
    program = resolve_tiling(chip, workload, tiling)[1]
    return chip, program, finished(chip, with_arguments(workload, program))


def _replayed(chip, program, kernel):
    (core,) = replay.replayed(kernel, PricedDurations(chip, program, shares_memory=False))
    return core


def test_every_family_has_a_case():
    assert set(CASES) == {*FAMILIES, "matmul"}


@pytest.mark.parametrize("buffers", [1, 2])
@pytest.mark.parametrize("chip_name", CHIPS)
@pytest.mark.parametrize("family", CASES)
def test_the_replay_takes_as_long_as_the_closed_form(family, chip_name, buffers):
    """Both with the memory to one core, and without the launch."""
    chip, program, kernel = _kernel(family, chip_name, buffers)
    core, traffic = _replayed(chip, program, kernel), derive(chip, program)
    priced = price(chip, traffic)
    alone = (priced.core._replace(start_us=0.0), overlap.Shared(0.0, 0.0))
    closed_us = overlap.schedule(chip, traffic, *alone, 1.0).time_us + priced.limits_us["barrier"]
    least, most = RATIOS.get((family, buffers), CLOSE)
    assert least <= core.time_us / closed_us <= most

    lanes = {**instructions.PIPE_NAMES, "MTE2": "mte2", "MTE3": "mte3", "FIX": "mte3"}
    busy_us = {lanes[pipe]: us for pipe, us in core.busy_us.items()}
    priced_us = {pipe: us for pipe, us in priced.pipes_us.items() if us}
    assert busy_us == pytest.approx(priced_us, rel=0.03)


@pytest.mark.parametrize("buffers", [2, 5])
def test_more_buffers_do_not_hide_the_fetching_of_partial_results(buffers):
    chip = find_chip("910b2")
    workload = read_workload({"op": "sum", "dtype": "half", **CASES["sum"][0]})
    tiling = Tiling(tile=(4, 3000), cores=36, buffers=buffers)
    priced = price(chip, derive(chip, resolve_tiling(chip, workload, tiling)[1]))
    assert priced.limits_us["barrier"] > 36 * chip.costs.latency_us


@pytest.mark.parametrize("family", ["copy", "softmax", "sum", "gather", "matmul"])
def test_extending_the_steady_state_is_as_good_as_playing_every_trip(family, monkeypatch):
    case = _kernel(family, "910b2", 2)
    monkeypatch.setattr(replay, "_MOST_TRIPS", 16)
    extended = _replayed(*case)
    monkeypatch.setattr(replay, "_MOST_TRIPS", 10**9)
    monkeypatch.setattr(replay, "_CALLS", 10**18)
    played = _replayed(*case)
    assert len(extended.spans) < len(played.spans)
    assert extended.rounds == played.rounds
    assert extended.time_us == pytest.approx(played.time_us, rel=0.02)


def test_the_work_does_not_grow_with_the_tensor():
    class Counting(PricedDurations):
        calls = 0

        def of(self, call, values):
            self.calls += 1
            return super().of(call, values)

    chip, program, kernel = _kernel("gelu", "910b2", 2)
    durations = Counting(chip, program)
    assert replay.replayed(kernel, durations)[0].rounds == -(-(2**28) // 48)
    assert durations.calls < 3000
