"""Which calls the planner picks, at each field's limit, and what it refuses."""

import numpy as np
import pytest

from cost_model.chips import find_chip
from cost_model.copies import Window, plan_window
from cost_model.copies.answers import plan_copy
from cost_model.copies.requests import PlanRequest
from cost_model.copies.tracer import execute
from tests.copies.oracle import CHIPS, NOISE, check, plan_totals

LOAD, STORE = {"src": "gm", "dst": "ub"}, {"src": "ub", "dst": "gm"}
BLOCKS, PAD, NDDMA = "DataCopy(DataCopyParams)", "DataCopyPad", "DataCopy(NdDmaParams)"


def request(chip, shape, extent=None, route=LOAD, dtype="float16", **keys):
    return {"chip": chip, "dtype": dtype, "shape": shape, "extent": extent or shape} | route | keys


@pytest.mark.parametrize(
    ("asked", "apis", "calls"),
    [
        (request("a2", [4, 8, 64]), ["DataCopy(count)"], 1),
        (request("a2", [100, 59]), [PAD], 1),
        (request("a2", [8, 4, 64], [8, 4, 32]), [BLOCKS], 1),
        (request("a2", [8, 5, 64], [8, 4, 32]), [BLOCKS], 8),
        (request("950", [3, 9, 5, 64], [3, 8, 4, 32]), [BLOCKS], 1),
        (request("950", [3, 9, 5, 64], [3, 8, 4, 32], STORE), [BLOCKS], 1),
        (request("950", [9, 5, 64], [8, 4, 32], STORE, start=[0, 0, 1]), [BLOCKS], 8),
        (request("a2", [4095, 32], [4095, 16]), [BLOCKS], 1),
        (request("a2", [4096, 32], [4096, 16]), [BLOCKS, BLOCKS], 2),
        (request("950", [20000, 8], [20000, 3], STORE), [PAD, PAD], 5),
        (request("950", [3, 4095, 3], [3, 4095, 1], STORE, start=[0, 0, 2]), [PAD], 3),
        (request("950", [9, 5, 64], [8, 4, 32], start=[0, 0, 1]), [NDDMA], 1),
        (request("a2", [2, 65536 * 16], [2, 16]), [BLOCKS], 1),
        (request("a2", [2, 65537 * 16], [2, 16]), [PAD], 1),
        (request("310p", [2, 65537 * 16], [2, 16], STORE), ["DataCopy(count)"], 2),
        (request("910a", [8, 64], [8, 23], STORE), [BLOCKS, BLOCKS], 2),
        (request("950", [16, 64], perm=[1, 0]), [NDDMA], 1),
        (request("950", [4, 8], pad_before=[255, 0], pad_after=[0, 255]), [NDDMA], 1),
        (request("950", [4, 16], pad_before=[256, 0], pad_after=[0, 0]), ["DataCopy(count)"], 1),
        (request("950", [1, 24], broadcast_to=[5, 24]), [PAD], 1),
        (
            request("a2", [3, 16, 23], route=LOAD | {"dst": "l1"}, layout="nz"),
            ["DataCopy(Nd2NzParams)"],
            1,
        ),
        (
            request("a2", [3, 65535], [3, 23], LOAD | {"dst": "l1"}, layout="nz"),
            ["DataCopy(Nd2NzParams)"],
            1,
        ),
        (
            request("a2", [3, 65536], [3, 23], LOAD | {"dst": "l1"}, layout="nz"),
            ["DataCopy(Nd2NzParams)"],
            3,
        ),
        (
            request("950", [18, 16], route=LOAD | {"dst": "l1"}, layout="nz", perm=[1, 0]),
            ["DataCopy(Dn2NzParams)"],
            1,
        ),
    ],
)
def test_the_choice_of_calls(asked, apis, calls):
    plan = check(asked)
    assert [call.api for call in plan.calls] == apis
    assert plan_totals(find_chip(asked["chip"]), plan).calls == calls


class VastMemory:
    """Terabytes of noise that take no room."""

    def __len__(self):
        return 2**44

    def __getitem__(self, addresses):
        return NOISE[addresses % 1_000_003]


@pytest.mark.parametrize(
    ("chip", "gap_bytes", "calls"),
    [("a2", 2**32 - 1, 1), ("a2", 2**32, 3), ("950", 2**40 - 1, 1), ("950", 2**40, 3)],
)
def test_the_widest_gm_gap(chip, gap_bytes, calls):
    chip, gm, local = find_chip(chip), VastMemory(), np.zeros(96, np.uint8)
    plan = plan_window(chip, Window("int8", "gm", "ub", 7, (3, 5), (gap_bytes + 5, 1)))
    execute(chip, plan, gm, local)
    rows = 7 + np.add.outer(np.arange(3) * (gap_bytes + 5), np.arange(5))
    assert np.array_equal(local.reshape(3, 32)[:, :5], gm[rows])
    assert plan_totals(chip, plan) == (calls, 3, 15)


def test_an_overlapping_store_has_a_barrier():
    plan = check(request("310p", [8, 64], [8, 23], STORE))
    assert (plan.local_tail_offset_bytes, plan.local_strides) == (32, (32, 1))
    assert [call.barrier_before for call in plan.calls] == [False, True]
    assert "PipeBarrier<PIPE_MTE3>" in plan.source.ascend_c


def test_a_read_past_the_tensor_is_stated():
    assert (
        "22 B past the end of the tensor"
        in check(request("310p", [4, 64], [4, 5], start=[0, 59])).why
    )
    assert "past the end of the tensor" not in check(request("310p", [4, 64], [4, 5])).why


@pytest.mark.parametrize("chip", CHIPS.values())
@pytest.mark.parametrize("route", [LOAD, STORE])
@pytest.mark.parametrize("extent", [[2, 700, 300], [2, 1, 126977], [1, 2, 188163], [1, 2, 40]])
def test_chunks_cover_a_large_window_once(chip, route, extent):
    shape = [extent[0], extent[1] + 1, extent[2] + 1]
    reply = plan_copy(PlanRequest(**request(chip, shape, extent, route, split=True)))
    assert reply.local_bytes <= find_chip(chip).arch.ub_usable_bytes
    visits = np.zeros(shape, int)
    for chunk in reply.chunks:
        side = "src" if route == LOAD else "dst"
        steps = [getattr(loop, f"{side}_step_bytes") for loop in chunk.loops]
        for turn in np.ndindex(*(loop.count for loop in chunk.loops)):
            offset = getattr(chunk.calls[0], f"{side}_offset_bytes") + int(np.dot(turn, steps))
            start = np.unravel_index(offset // 2, shape)
            visits[tuple(map(slice, start, np.add(start, chunk.extent)))] += 1
    assert (visits[tuple(map(slice, extent))] == 1).all()
    assert visits.sum() == np.prod(extent)


@pytest.mark.parametrize(
    ("asked", "field", "expected"),
    [
        (request("a2", [8, 64], [8, 65]), "extent", "the maximum is 64"),
        (request("a2", [8, 64], [8, 8], start=[8, 0]), "start", "whose last index is 7"),
        (request("a2", [8, 64], [8]), "extent", "needs 2"),
        (request("a2", [8, 64], step=[0, 1]), "step", "broadcast_to"),
        (request("a2", [8, 64], perm=[1, 1]), "perm", "each axis"),
        (request("a2", [8, 64], broadcast_to=[16, 64]), "broadcast_to", "only axes of size 1"),
        (request("a2", [1, 64], None, STORE, broadcast_to=[2, 64]), "broadcast_to", "a store"),
        (request("a2", [1024, 1024]), "extent", "about 96 of the 1024"),
        (request("a2", [8], route={"src": "ub", "dst": "ub"}), "dst", "between gm and"),
        (request("950", [16], route={"src": "l1", "dst": "gm"}), "src", "store from ub"),
        (request("310p", [8, 64], [8, 15], STORE), "extent", "at least 16 elements"),
        (request("310p", [8, 64], dtype="bf16"), "dtype", "uint16"),
        (request("a2", [8, 64], [8, 5], local_strides=[5, 1]), "local_strides", "multiple of 16"),
        (request("a2", [8, 64], local_strides=[32, 1]), "local_strides", "written twice"),
        (request("a2", [8], pad_after=[1], pad_mode="nearest"), "pad_mode", "NDDMA"),
        (request("a2", [8], pad_after=[1], pad_value=70000), "pad_value", "65504"),
        (request("a2", [8], pad_value=1), "pad_value", "no effect"),
        (request("310p", [8], pad_after=[1]), "pad_before", "whole blocks"),
        (request("910a", [8, 20], layout="nz"), "layout", "32 columns"),
        (request("a2", [32, 32], layout="nz", nz_c0_stride=31), "nz_c0_stride", "minimum is 32"),
        (request("a2", [32, 32], layout="nz", split=True), "split", "no NZ"),
    ],
)
def test_a_refusal_gives_the_reason_and_the_way_out(api, asked, field, expected):
    reply = api.post("/v1/copies/plan", json=asked)
    (detail,) = reply.json()["detail"]
    assert (reply.status_code, detail["loc"][-1]) == (422, field)
    assert expected in detail["msg"]


def test_the_reply_has_no_null_keys(api):
    asked = request(" Ascend910B2", "1024×1000", "(32, 59)", dtype="half", start=[1, 2])
    reply = api.post("/v1/copies/plan", json=asked).json()
    assert "local_tail_offset_bytes" not in reply
    assert (reply["local_strides"], reply["local_bytes"]) == ([64, 1], 4096)
    bursts = {"blockCount": 32, "blockLen": 118, "srcStride": 1882, "dstStride": 0}
    padding = {"isPad": False, "leftPadding": 0, "rightPadding": 0, "paddingValue": 0}
    offsets = {"src_offset_bytes": 2004, "dst_offset_bytes": 0}
    assert reply["calls"] == [{"api": PAD, "params": bursts | padding, "loops": []} | offsets]
