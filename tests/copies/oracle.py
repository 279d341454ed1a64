"""Random plan requests, and what numpy says that each must move."""

import math

import numpy as np

from cost_model.chips import find_chip
from cost_model.copies.answers import plan_copy
from cost_model.copies.plan import totals_of
from cost_model.copies.requests import PlanRequest
from cost_model.copies.tracer import execute

CHIPS = {"2201": "910b2", "3510": "950pr", "2002": "310p3", "1001": "910a"}
DTYPES = ["int8", "float16", "uint16", "float32", "int32", "int64"]
EDGES = [1, 1, 2, 2, 3, 4, 5, 7, 8, 15, 16, 17, 31, 32, 33, 48, 64, 100]
ROW_LIMITS = [255, 256, 4094, 4095, 4096, 5000]
NOISE = np.random.default_rng(0).integers(0, 256, 2**23, dtype=np.uint8)


def random_request(rng, arch):
    """Windows of at most a few thousand elements, but for one axis at a field's limit."""
    rank, is_load = rng.randint(1, 5), rng.random() < 0.6
    local = "l1" if rng.random() < 0.2 and (is_load or arch == "2201") else "ub"
    extent, budget = [1] * rank, 1500
    if rng.random() < 0.04:
        extent[rng.randrange(max(1, rank - 1))], budget = rng.choice(ROW_LIMITS), 8
    for axis in reversed(range(rank)):
        if extent[axis] == 1:
            sizes = EDGES if axis >= rank - 2 else EDGES[:7]
            extent[axis] = rng.choice([size for size in sizes if size <= budget])
            budget //= extent[axis]
    stepped = rng.random() < 0.2
    step = [rng.choice([1, 1, 2, 3, -1]) if stepped else 1 for _ in extent]
    spans = [(size - 1) * abs(by) + 1 for size, by in zip(extent, step, strict=True)]
    shape = [span + rng.choice([0, 0, 0, 1, 2]) for span in spans]
    if rng.random() < 0.4:
        shape[-1] += -shape[-1] % 32
    if math.prod(shape) > 2**19:
        shape, spans, step = extent, extent, [1] * rank
    lowest = [rng.choice([0, size - span]) for size, span in zip(shape, spans, strict=True)]
    request = {
        "chip": CHIPS[arch],
        "dtype": rng.choice(DTYPES),
        "src": "gm" if is_load else local,
        "dst": local if is_load else "gm",
        "shape": shape,
        "start": [at + (n - 1) * (by < 0) for at, n, by in zip(lowest, spans, step, strict=True)],
        "extent": extent,
        "step": step,
    }
    return request | _transformations(rng, extent, is_load)


def _transformations(rng, extent, is_load):
    keys = {}
    if rng.random() < 0.2:
        keys["perm"] = rng.sample(range(len(extent)), len(extent))
        extent = [extent[axis] for axis in keys["perm"]]
    if is_load and rng.random() < 0.15:
        grown = [rng.choice([1, 3]) if size == 1 else size for size in extent]
        extent = keys["broadcast_to"] = [2] * rng.randint(0, 1) + grown
    if len(extent) > 1 and rng.random() < 0.12:
        keys["layout"] = "nz"
        if rng.random() < 0.3:
            keys["nz_c0_stride"] = extent[-2] + 1
    elif rng.random() < 0.2:
        outer = [0, 0, 0, 1] if rng.random() < 0.5 else [0]
        for side in ("pad_before", "pad_after"):
            last = rng.choice([0, 1, 3, 8, 16, 17, 32, 33, 255, 256])
            keys[side] = [*(rng.choice(outer) for _ in extent[1:]), last]
        keys["pad_value"] = rng.choice([0, 7])
        keys["pad_mode"] = rng.choice(["constant"] * 3 + ["nearest"])
    elif rng.random() < 0.15:
        strides, pitch = [1], extent[-1] + rng.choice([0, -extent[-1] % 32, -extent[-1] % 32 + 32])
        for size in extent[-2::-1]:
            strides, pitch = [pitch, *strides], pitch * size
        keys["local_strides"] = strides
    return keys


def window_of(request, tensor):
    """The request's window of `tensor`, by numpy, before padding."""
    steps = request.get("step", [1] * tensor.ndim)
    starts = request.get("start", [0] * tensor.ndim)
    window = tensor[tuple(slice(at, None, by) for at, by in zip(starts, steps, strict=True))]
    window = window[tuple(map(slice, request.get("extent", tensor.shape)))]
    window = window.transpose(request.get("perm", range(tensor.ndim)))
    return np.broadcast_to(window, request["broadcast_to"]) if "broadcast_to" in request else window


def padded(request, window, constant):
    if "pad_before" not in request:
        return window
    widths = list(zip(request["pad_before"], request["pad_after"], strict=True))
    if request.get("pad_mode") == "nearest":
        return np.pad(window, widths, mode="edge")
    return np.pad(window, widths, constant_values=constant)


def local_places(request, plan, shape, size):
    """Pairs of an index into the local window, and the local elements that hold that part."""
    per_block, index = 32 // size, np.indices(shape)
    if request.get("layout") == "nz":
        rows, columns = shape[-2:]
        c0_stride = request.get("nz_c0_stride", rows + -rows % 16)
        matrix = np.arange(math.prod(shape[:-2])).reshape(*shape[:-2], 1, 1)
        group = matrix * -(-columns // per_block) + index[-1] // per_block
        return [(..., (group * c0_stride + index[-2]) * per_block + index[-1] % per_block)]
    places = np.tensordot(plan.local_strides, index, axes=1)
    if plan.local_tail_offset_bytes is None:
        return [(..., places)]
    body = plan.local_tail_offset_bytes // size
    tail = places[..., :1] + body + np.arange(per_block)
    return [(np.s_[..., :body], places[..., :body]), (np.s_[..., -per_block:], tail)]


def check(request, run=execute):
    """Plan the request, run the plan, and hold every byte to numpy's. Returns the plan."""
    plan = plan_copy(PlanRequest(**request))
    size = np.dtype(plan.dtype).itemsize
    bits, tensor_bytes = f"u{size}", math.prod(request["shape"]) * size
    allowed_overread = 32 if "past the end of the tensor" in plan.why else 0
    gm = NOISE[: tensor_bytes + allowed_overread].copy()
    local = NOISE[len(NOISE) - plan.local_bytes :].copy()
    expected_gm = gm.copy()
    window = window_of(request, expected_gm[:tensor_bytes].view(bits).reshape(request["shape"]))
    constant = np.array(request.get("pad_value", 0), plan.dtype).view(bits)
    if plan.dst == "gm":
        window[...] = ~window
    expected = padded(request, window, constant)
    places = local_places(request, plan, expected.shape, size)
    if plan.dst == "gm":
        for part, where in places:
            local.view(bits)[where] = expected[part]
    run(find_chip(request["chip"]), plan, gm, local)
    assert np.array_equal(gm, expected_gm)
    for part, where in places:
        assert np.array_equal(local.view(bits)[where], expected[part])
    if request.get("layout") == "nz" and plan.src == "gm":
        spare = np.arange(1, 1 + -expected.shape[-1] % (32 // size))
        assert not local.view(bits)[places[0][1][..., -1:] + spare].any()
    return plan


def plan_totals(chip, plan):
    return totals_of(chip, plan.dtype, plan.src, plan.dst, plan.calls)
