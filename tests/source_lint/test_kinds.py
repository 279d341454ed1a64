"""Cores that are evaluated together get what each would get alone."""

import gc
import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilewright
from cost_model.chips import find_chip
from tilewright.reader import Project, Sources
from tilewright.reader.evaluator import kinds, launches
from tilewright.reader.evaluator.lockstep import Lockstep, PerCore
from tilewright.reader.nodes import Descriptor

KERNEL = """
using namespace AscendC;
const int FIRST = GetBlockIdx();
extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR y) {{
    TPipe pipe; TBuf<TPosition::VECCALC> buffer; pipe.InitBuffer(buffer, 8192);
    LocalTensor<half> ub = buffer.Get<half>();
    GlobalTensor<half> in, out;
    uint32_t core = GetBlockIdx(), count = 256, from = core * 2560, to = from, at = 0, tiles = 10;
    {setup};
    in.SetGlobalBuffer((__gm__ half *)x + from);
    out.SetGlobalBuffer((__gm__ half *){target}, 12 * 2560);
    for (uint32_t i = 0; i < tiles; i++) {{
        DataCopy(ub[at], in[i * 256], count);
        PipeBarrier<PIPE_ALL>();
        Muls(ub[at], ub[at], (half)2, count);
        SetFlag<HardEvent::V_MTE3>(EVENT_ID0); WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
        DataCopy(out[to + i * 256], ub[at], count);
        SetFlag<HardEvent::MTE3_MTE2>(EVENT_ID0); WaitFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
    }}
    {ending};
}}
"""
SETUPS = {
    "": 1,
    "if (core == 11) tiles = 7": 2,
    "tiles += core < 5": 2,
    "if (core % 3 == 1) count = 128": 2,
    "to = (core / 4) * 2560 + (core % 4) * 7680": 1,
    "to = (11 - core) * 2560; from = core * core * 16": 1,
    "at = (core & 1) * 256": 2,
    "count = 256 - 16 * (core >> 2)": 3,
    "uint16_t cut = core * 8192; to = cut": 6,
    "uint32_t starts[3] = {0, 512, 64}; from = starts[core % 3]": 3,
    "tiles = core ? 20 / core : 0": 12,
}


def kernel(setup="", target="y", ending=""):
    return KERNEL.format(setup=setup, target=target, ending=ending)


def launch_of(text):
    project = Project(find_chip("910b2"), Sources({"k.cpp": text}))
    (launch,) = (each for found in project.launches("k.cpp", {"blockDim": 12}) for each in found)
    return launch


def report_of(text):
    files = [{"path": "k.cpp", "text": text}]
    return tilewright.lint("910b2", files=files, values={"blockDim": 12})


def calls_of(run):
    copies = [(c.site, c.params, c.src.address, c.dst.address, c.gm_repeats) for c in run.copies]
    computes = [(c.count, [each.place.address for each in c.operands]) for c in run.computes]
    return run.core, copies, computes, [call.times for call in run.calls]


@pytest.fixture(autouse=True)
def _every_core(monkeypatch):
    monkeypatch.setattr(launches, "CHEAP_LAUNCH_STEPS", 10**6)


def _alone(monkeypatch):
    monkeypatch.setattr(kinds, "Lockstep", lambda cores: Lockstep(cores[:1]))


@pytest.mark.parametrize(("setup", "count"), SETUPS.items())
def test_each_core_makes_the_calls_that_it_makes_alone(setup, count, monkeypatch):
    together = launch_of(kernel(setup))
    _alone(monkeypatch)
    alone = launch_of(kernel(setup))
    assert (len(together.kinds), len(alone.kinds)) == (count, 12)
    assert list(map(calls_of, together.runs)) == list(map(calls_of, alone.runs))


def test_a_group_that_has_made_too_many_values_continues_with_one_core(monkeypatch):
    together = launch_of(kernel())
    monkeypatch.setattr("tilewright.reader.evaluator.lockstep.MAX_LOCKSTEP_VALUES", 100)
    limited = launch_of(kernel())
    assert len(limited.kinds) > len(together.kinds)
    assert list(map(calls_of, limited.runs)) == list(map(calls_of, together.runs))


@pytest.mark.parametrize("setup", SETUPS)
def test_no_number_of_a_group_is_left_in_a_run(setup):
    waiting, seen = list(launch_of(kernel(setup)).runs), set()
    while waiting:
        value = waiting.pop()
        assert type(value) is not PerCore
        if id(value) not in seen and not (callable(value) or isinstance(value, Descriptor)):
            seen.add(id(value))
            waiting += gc.get_referents(value)


def test_a_race_that_only_one_core_of_a_kind_has_is_found():
    """Only core 7 loads the bytes that it has just stored."""
    ending = "DataCopy(out[to], ub, 256); DataCopy(ub[1024], out[7 * 2560], 256)"
    text = kernel("tiles = 0; Duplicate(ub, (half)0, 256); PipeBarrier<PIPE_ALL>()", "y", ending)
    assert len(launch_of(text).kinds) == 1
    (race,) = (each for each in report_of(text).findings if each.rule == "pipe-race")
    assert "MTE3_MTE2" in race.help  # A race between two cores would ask for SyncAll.


def test_a_constant_does_not_keep_the_number_of_the_first_core():
    report = report_of(kernel("to = FIRST * 2560"))
    assert not report.coverage.complete
    assert "core-overlap" not in {finding.rule for finding in report.findings}


OPERATORS = [
    *(operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod, operator.truediv),
    *(operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift, min, max),
    *(operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge),
    lambda a, b: abs(-a) + ~b,
    lambda a, b: a and b,
    lambda a, b: f"{a:x} {b}",
    lambda a, b: a.bit_length() * b * 0.5,
]
NUMBERS = st.lists(st.integers(1, 4), min_size=5, max_size=5)


@pytest.mark.parametrize("act", OPERATORS)
@given(lefts=NUMBERS, rights=NUMBERS)
def test_a_result_is_right_for_each_core_that_stays_in_the_group(act, lefts, rights):
    group = Lockstep(range(5))
    result = act(group.number(lefts), group.number(rights))
    results = result.values if type(result) is PerCore else [result] * len(group.cores)
    assert group.cores[0] == 0
    assert results == [act(lefts[core], rights[core]) for core in group.cores]
