"""Plans, run through the tracer, against numpy. TILEWRIGHT_COPY_CASES sets a long run's size."""

import math
import os
from collections import Counter

import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

from cost_model.chips import find_chip
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from tests.copies.oracle import CHIPS, check, plan_totals, random_request

LONG_RUN = int(os.environ.get("TILEWRIGHT_COPY_CASES", 0))
EXTRAS = {"perm", "broadcast_to", "layout", "pad_before", "local_strides"}


def has_data_copy_pad(request, arch):
    on_ub = "ub" in (request["src"], request["dst"])
    return arch == "3510" or (arch == "2201" and on_ub)


def may_be_refused(request, arch, error):
    """The limits of the chips, stated apart from the planner."""
    size, has_pad = size_of(request["dtype"]), has_data_copy_pad(request, arch)
    if "move a smaller window" in error.message:
        sizes = request.get("broadcast_to", request["extent"])
        is_spread = request.keys() & {"pad_before", "layout", "local_strides"}
        return is_spread or math.prod(sizes) * 32 > 196608
    if "would overwrite" in error.message:
        last = request.get("perm", [-1])[-1]
        is_dense = request["step"][last] == 1 and last in (-1, len(request["shape"]) - 1)
        return not has_pad and (not is_dense or request["extent"][last] * size < 32)
    if "pad_before" in request:
        is_easy = request["pad_mode"] == "constant" and (size < 8 or not request["pad_value"])
        return not (is_easy and has_pad and request["dst"] == "ub")
    if request.get("layout") == "nz":
        is_dense = "perm" not in request and "broadcast_to" not in request
        is_whole = request["extent"][-1] * size % 32 == 0
        return not (is_dense and request["step"][-1] == 1 and (has_pad or is_whole))
    return "local_strides" in request


@pytest.mark.parametrize("arch", CHIPS)
def test_a_plan_moves_what_numpy_does(arch):
    seen = Counter()

    @settings(max_examples=LONG_RUN // len(CHIPS) or 250)
    @given(st.randoms(use_true_random=True))
    def holds(rng):
        request = random_request(rng, arch)
        note(request)
        try:
            plan = check(request)
        except InputError as error:
            assert may_be_refused(request, arch, error), (request, error)
            seen["refused"] += 1
            return
        seen.update(["matched", plan.calls[0].api, f"{plan.src}>{plan.dst}"])
        is_plain = not EXTRAS & request.keys() and set(request["step"]) == {1}
        if is_plain and has_data_copy_pad(request, arch):
            *outer, rows, _ = [1, *request["extent"]]
            calls = plan_totals(find_chip(request["chip"]), plan).calls
            # Packed rows can be split only where they return to the 32 B grid.
            is_packed = rows > 4095 and plan.calls[0].params.get("mode") == "Compact"
            assert calls <= math.prod(outer) * -(-rows // (4064 if is_packed else 4095))
            seen["plain"] += 1

    holds()
    print(arch, dict(seen))
    assert seen["matched"] > seen["refused"]
    assert seen["gm>ub"] and seen["ub>gm"] and seen["gm>l1"]
