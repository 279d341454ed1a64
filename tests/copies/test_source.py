"""The printed forms of a plan move the same bytes as its calls."""

import random
import re
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest

from cost_model.copies.answers import plan_copy, trace_copy
from cost_model.copies.requests import PlanRequest, TraceRequest
from cost_model.dtypes import bytes_of, element_of
from cost_model.errors import InputError
from cost_model.isa import literal
from tests.copies.oracle import NOISE, check, random_request


class Tensor:
    """Indexing gives the bytes from that element on, as in TIK."""

    def __init__(self, memory, dtype):
        self.memory, self.dtype = memory, np.dtype(dtype)

    def __getitem__(self, index):
        assert index >= 0
        return self.memory[index * self.dtype.itemsize :]


def run_tik(_chip, plan, gm, local, source=None):
    def data_move(dst, src, sid, nburst, burst, src_gap, dst_gap):
        assert sid == 0 and 1 <= nburst <= 4095 and max(burst, src_gap, dst_gap) <= 65535
        for n in range(nburst):
            to, at = 32 * n * (burst + dst_gap), 32 * n * (burst + src_gap)
            dst[to : to + 32 * burst] = src[at : at + 32 * burst]

    def vec_dup(mask, dst, value, repeats, stride):
        assert repeats <= 255 and stride == 8
        dst.view(plan.dtype)[: mask * repeats] = value

    names = {
        "gm": Tensor(gm, plan.dtype),
        "tik": SimpleNamespace(scope_ubuf=None, scope_cbuf=None),
        "tik_instance": SimpleNamespace(
            Tensor=lambda dtype, *_, **__: Tensor(local, dtype),
            data_move=data_move,
            vec_dup=vec_dup,
        ),
    }
    loop = r"with tik_instance.for_range(\(.*\)) as (\w+):"
    exec(re.sub(loop, r"for \2 in range\1:", source or plan.source.tik), names)


def run_asc_stl(chip, plan, gm, local):
    text = plan.source.asc_stl
    params = {
        name: eval(f"[{values}]") for name, values in re.findall(r"(\w+)\[\d] = {(.*?)}", text)
    }
    if value := re.search(r"descriptor, (?:static_cast<\w+>\()?([\d.]+)", text):
        params["fill_value"] = float(value[1])
    route = {"chip": chip.name, "dtype": plan.dtype, "src": plan.src, "dst": plan.dst}
    api = re.search(r"asc::tensor_\w+_async", text)[0]
    traced = trace_copy(TraceRequest(api=api, params=params, **route))
    size = np.dtype(plan.dtype).itemsize
    start, span = map(int, re.search(r"gm \+ (\d+), Flat\((\d+)\)", text).groups())
    view = gm[size * start : size * (start + span)]
    src, dst = (view, local) if plan.src == "gm" else (local, view)
    for at, to, length in traced.moves:
        dst[to : to + length] = src[at : at + length]
    for to, length in traced.fills:
        dst[to : to + length].view(plan.dtype)[:] = traced.fill_value


@pytest.mark.parametrize(
    ("arch", "language", "run"), [("1001", "tik", run_tik), ("3510", "asc_stl", run_asc_stl)]
)
def test_the_source_moves_what_numpy_does(arch, language, run):
    rng, ran = random.Random(1), 0
    for _ in range(200):
        request, source = random_request(rng, arch), None
        with suppress(InputError):
            source = getattr(plan_copy(PlanRequest(**request)).source, language)
        if source:
            check(request, run)
            ran += 1
    assert ran > 30


def test_tik_splits_data_larger_than_ub_and_vector_work_at_255_repeats():
    asked = {"chip": "310p", "dtype": "float16", "src": "gm", "dst": "ub", "shape": [300_000]}
    plan = plan_copy(PlanRequest(**asked, split=True))
    work = re.findall(r"vec_abs\((\d+), local\[(\d+)], .*, (\d+), 8, 8\)", plan.source.tik)
    assert max(int(repeats) for _, _, repeats in work) == 255
    assert sum(int(mask) * int(repeats) for mask, _, repeats in work[:4]) == 126_976
    seen, local = [], np.zeros(plan.local_bytes, np.uint8)
    keeping = re.sub(
        r"# Use a chunk of \[(\d+)].*", r"gm.seen.append(local[0][:2*\1].copy())", plan.source.tik
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tensor, "seen", seen, raising=False)
        run_tik(None, plan, NOISE[:600_000], local, keeping)
    assert np.array_equal(np.concatenate(seen), NOISE[:600_000])


@pytest.mark.parametrize(
    ("chip", "dtype", "languages"),
    [
        ("910a", "float32", {"ascend_c", "tik"}),
        ("910b2", "float32", {"ascend_c"}),
        ("950pr", "float32", {"ascend_c", "asc_stl"}),
        ("950pr", "float16", {"ascend_c"}),
    ],
)
def test_a_language_is_offered_only_where_the_chip_has_it(chip, dtype, languages):
    plan = plan_copy(PlanRequest(chip=chip, dtype=dtype, src="gm", dst="ub", shape=[64]))
    assert plan.source.model_dump().keys() == languages


def test_ascend_c_has_the_unit_beside_each_field():
    asked = {"shape": [3, 40, 1000], "start": [1, 0, 2], "extent": [2, 32, 59]}
    source = plan_copy(PlanRequest(chip="a2", dtype="half", src="ub", dst="gm", **asked)).source
    assert [" ".join(line.split()) for line in source.ascend_c.splitlines()[5:-2]] == [
        "AscendC::DataCopyExtParams params{",
        "32, // blockCount (bursts)",
        "118, // blockLen (bytes)",
        "0, // srcStride (32 B blocks, gap)",
        "1882, // dstStride (bytes, gap)",
        "0, // rsv (reserved)",
        "};",
        "for (int64_t i0 = 0; i0 < 2; ++i0) {",
        "AscendC::DataCopyPad(gm[40002 + i0 * 40000], local[i0 * 2048], params);",
    ]


def sources(chip, src, dst, size):
    asked = {"chip": chip, "dtype": "float32", "src": src, "dst": dst, "shape": [size]}
    return plan_copy(PlanRequest(**asked, split=True)).source


@pytest.mark.parametrize("size", [64, 300_000], ids=["whole", "in chunks"])
@pytest.mark.parametrize(
    ("src", "dst", "order"),
    [
        ("gm", "ub", "notify MTE2, wait MTE2, producer_acquire, load, consumer_wait, work"),
        ("ub", "gm", "work, notify MTE3, wait MTE3, store, producer_acquire"),
    ],
)
def test_asc_stl_waits_for_the_vector_pipe(size, src, dst, order):
    text = sources("950pr", src, dst, size).asc_stl
    steps = re.findall(
        r"asc_sync_(\w+)\(PIPE_V, PIPE_(\w+), EVENT_ID0\);|pipeline\.(\w+)\(stage\)"
        r"|asc::tensor_(\w+)_async|// (?:Work|Use|Produce) .*here",
        text,
    )
    found = [" ".join(filter(None, step)) or "work" for step in steps]
    assert found == order.split(", ") * text.count("make_tensor_copy_descriptor") != []


@pytest.mark.parametrize(
    ("src", "dst", "waits", "order"),
    [
        (
            "gm",
            "ub",
            "V_MTE2 before the copy, and for MTE2_V after it",
            "PIPE_ALL DataCopy PIPE_ALL Use PIPE_ALL",
        ),
        (
            "ub",
            "gm",
            "V_MTE3 before the copy, and for MTE3_V after it",
            "Produce PIPE_ALL DataCopy PIPE_ALL",
        ),
    ],
)
def test_ascend_c_names_its_waits_or_has_them(src, dst, waits, order):
    assert waits in sources("910b2", src, dst, 64).ascend_c
    chunked = sources("910b2", src, dst, 300_000).ascend_c
    steps = re.findall(r"PIPE_ALL|DataCopy(?=\w*\()|Use|Produce", chunked)
    assert steps == order.split() * chunked.count("a chunk of") != []


@pytest.mark.parametrize(
    ("value", "dtype", "held", "text"),
    [
        (1.0, "bfloat16", "803f", "AscendC::ToBfloat16(1.0f)"),
        (1.0, "float16", "003c", "static_cast<half>(1.0f)"),
        (-1, "int8", "ff", "static_cast<int8_t>(-1)"),
        (1, "bool", "01", "static_cast<uint8_t>(1)"),
        (2.0, "float64", "0000000000000040", f"static_cast<uint64_t>({2**62})"),
    ],
)
def test_a_fill_value_keeps_its_bits(value, dtype, held, text):
    assert (bytes_of(value, dtype).hex(), literal(value, dtype)) == (held, text)
    assert element_of(int.from_bytes(bytes.fromhex(held), "little"), dtype) == value


def test_bfloat16_rounds_a_tie_to_the_even_value():
    assert [bytes_of(1 + n / 256, "bfloat16").hex() for n in (1, 3)] == ["803f", "823f"]
