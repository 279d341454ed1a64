"""Races, flags and queues.

Each kernel is right as it stands. Text between « and » is left out to make it wrong, and
`«right¦wrong»` is replaced.
"""

import json
import re
from pathlib import Path

import pytest

RULES = ("pipe-race", "flag-unpaired", "queue-misuse")
RACE, FLAG, QUEUE = RULES
PAIRS = sorted(Path(__file__).parent.glob("order/pairs/*/case.json"))

KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
constexpr uint32_t N = 1024;
template <HardEvent E> __aicore__ inline void Fence() {
    const event_t id = static_cast<event_t>(GetTPipePtr()->FetchEventID(E));
    SetFlag<E>(id);
    WaitFlag<E>(id);
}
#define FENCE(event) Fence<HardEvent::event>()
#define SET(event, id) SetFlag<HardEvent::event>(id)
#define WAIT(event, id) WaitFlag<HardEvent::event>(id)
extern "C" __global__ __aicore__ void kernel(GM_ADDR x, GM_ADDR y, GM_ADDR w, GM_ADDR tiling) {
    GET_TILING_DATA(t, tiling);
    GlobalTensor<float> src, dst, ws;
    GlobalTensor<int32_t> keys;
    src.SetGlobalBuffer((__gm__ float *)x);
    keys.SetGlobalBuffer((__gm__ int32_t *)x);
    dst.SetGlobalBuffer((__gm__ float *)y + GetBlockIdx() * t.n * N);
    ws.SetGlobalBuffer((__gm__ float *)w);
    TPipe pipe;
    TBuf<TPosition::VECCALC> aBuf, bBuf;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(aBuf, 4 * N * sizeof(float));
    pipe.InitBuffer(bBuf, 4 * N * sizeof(float));
    pipe.InitBuffer(in, 2, N * sizeof(float));
    pipe.InitBuffer(out, 2, N * sizeof(float));
    LocalTensor<float> a = aBuf.Get<float>(), b = bBuf.Get<float>();
    BODY
}
"""
LOAD = "auto u = in.AllocTensor<float>(); DataCopy(u, src[i * N], N); in.EnQue(u);"
TAKE = "u = in.DeQue<float>(); auto v = out.AllocTensor<float>(); Muls(v, u, 2.0f, N);"
STORE = "out.EnQue(v); v = out.DeQue<float>(); DataCopy(dst[i * N], v, N); out.FreeTensor(v);"
EACH = "for (uint32_t i = 0; i < t.n; ++i)"


def ring(sets, index):
    return f"""{EACH} {{ uint32_t k = {index};
        «if (i >= {sets}) WAIT(MTE3_MTE2, k);¦if (i >= {sets}) WAIT(MTE3_MTE2, k + 4);»
        DataCopy(a[k * N], src[i * N], N); FENCE(MTE2_MTE3); DataCopy(dst[i * N], a[k * N], N);
        if (i + {sets} < t.n) SET(MTE3_MTE2, k); }}"""


IN_LOOPS = {
    "pre-set flags": (FLAG, f"""«SET(MTE3_MTE2, 0);» SET(MTE3_MTE2, 1);
        {EACH} {{ WAIT(MTE3_MTE2, i & 1); DataCopy(a[(i & 1) * N], src[i * N], N); FENCE(MTE2_MTE3);
        DataCopy(dst[i * N], a[(i & 1) * N], N); SET(MTE3_MTE2, i & 1); }}
        WAIT(MTE3_MTE2, 0); WAIT(MTE3_MTE2, 1);"""),
    "drain": (FLAG, f"""SET(MTE3_MTE2, 0); SET(MTE3_MTE2, 1); bool ping = true;
        {EACH} {{ event_t id = ping ? EVENT_ID0 : EVENT_ID1; auto u = ping ? a : b;
        WAIT(MTE3_MTE2, id); DataCopy(u, src[i * N], N); FENCE(MTE2_MTE3);
        DataCopy(dst[i * N], u, N); SET(MTE3_MTE2, id); ping = !ping; }}
        WAIT(MTE3_MTE2, 0); «WAIT(MTE3_MTE2, 1);»"""),
    "two flags for one buffer": (RACE, f"""SET(MTE3_MTE2, 0); SET(MTE3_MTE2, 1);
        {EACH} {{ auto u = a[«i % 2 * N¦i % 2 * N / 2»]; WAIT(MTE3_MTE2, i % 2);
        DataCopy(u, src[i * N], N); FENCE(MTE2_MTE3); DataCopy(dst[i * N], u, N);
        SET(MTE3_MTE2, i % 2); }} WAIT(MTE3_MTE2, 0); WAIT(MTE3_MTE2, 1);"""),
    "one ID fetched twice": (FLAG, f"""TEventID ids[2];
        for (auto &id : ids) {{ id = pipe.«Alloc¦Fetch»EventID<HardEvent::V_S>(); SET(V_S, id); }}
        {EACH} {{ WAIT(V_S, ids[i % 2]); SET(V_S, ids[i % 2]); }}
        for (auto id : ids) WAIT(V_S, id);"""),
    "ring of 2": (FLAG, ring(2, "i % 2")),
    "ring of 3": (FLAG, ring(3, "i % 3")),
    "ring of 4": (FLAG, ring(4, "i & 3")),
    "flags in two branches": (RACE, f"""SET(V_MTE2, 0); SET(V_MTE2, 1); {EACH} {{
        if (i % 2) {{ WAIT(V_MTE2, 1); DataCopy(«a[N]¦a», src, N); FENCE(MTE2_V);
            Abs(b, «a[N]¦a», N); SET(V_MTE2, 1); }}
        else {{ WAIT(V_MTE2, 0); DataCopy(a, src, N); FENCE(MTE2_V);
            Abs(b, a, N); SET(V_MTE2, 0); }}
        }} WAIT(V_MTE2, 0); WAIT(V_MTE2, 1);"""),
    "a tensor held for several trips": (RACE, f"""LocalTensor<float> v; {EACH} {{
        if (i % 6 == 0) v = out.AllocTensor<float>();
        DataCopy(a, src, N); «FENCE(MTE2_V);» Abs(v, a, N); FENCE(V_MTE2);
        if (i % 6 == 5 || i + 1 == t.n) {{ {STORE} }} }}"""),
    "never freed": (QUEUE, f"{EACH} {{ {LOAD} {TAKE} «in.FreeTensor(u);» {STORE} }}"),
    "freed twice": (QUEUE, f"""{EACH} {{ {LOAD} {TAKE} in.FreeTensor(u);
        «¦in.FreeTensor(u);» {STORE} }}"""),
    "freed to another queue": (QUEUE, f"""{EACH} {{ {LOAD} {TAKE} «in¦out».FreeTensor(u);
        {STORE} }}"""),
    "freed too early": (QUEUE, f"""{EACH} {{ {LOAD} u = in.DeQue<float>(); «¦in.FreeTensor(u);»
        Abs(a, u, N); «in.FreeTensor(u);» }}"""),
    "no EnQue": (QUEUE, f"""{EACH} {{ auto u = in.AllocTensor<float>(); DataCopy(u, src, N);
        «in.EnQue(u);» {TAKE} in.FreeTensor(u); {STORE} }}"""),
    "neither EnQue nor DeQue": (RACE, f"""{EACH} {{ auto u = in.AllocTensor<float>();
        DataCopy(u, src, N); «in.EnQue(u); u = in.DeQue<float>();» Abs(a, u, N);
        in.FreeTensor(u); }}"""),
    "prefetch": (QUEUE, f"""TQue<TPosition::VECIN, «2¦1»> q; pipe.InitBuffer(q, 2, 4 * N);
        auto next = q.AllocTensor<float>(); DataCopy(next, src, N); q.EnQue(next);
        {EACH} {{ if (i + 1 < t.n) {{ next = q.AllocTensor<float>(); DataCopy(next, src, N);
        q.EnQue(next); }} auto u = q.DeQue<float>(); Abs(a, u, N); q.FreeTensor(u); }}"""),
    "four buffers": (RACE, f"""TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 4, 4 * N);
        {EACH} {{ auto u = q.AllocTensor<float>(); DataCopy(u, src, N); FENCE(MTE2_MTE3);
        DataCopy(dst[i * N], u, N); «FENCE(MTE3_V);» q.FreeTensor(u); }}"""),

          "TQueBind": (RACE, f"""
        «TQueBind<TPosition::VECIN, TPosition::VECOUT, 1>¦TQue<TPosition::VECIN, 1>»
        q;
        pipe.InitBuffer(q, 2, 4 * N); {EACH} {{ auto u = q.AllocTensor<float>();
        DataCopy(u, src, N);
        q.EnQue(u); u = q.DeQue<float>(); DataCopy(dst[i * N], u, N); q.FreeTensor(u); }}"""),
    "positions in the call": (RACE, f"""TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q;
        pipe.InitBuffer(q, 2, 4 * N); {EACH} {{ auto u = q.AllocTensor<float>();
        DataCopy(u, src, N);
        q.EnQue«<TPosition::GM, TPosition::VECIN>»(u);
        u = q.DeQue<«TPosition::GM, TPosition::VECIN, »float>(); Abs(u, u, N);
        q.EnQue<TPosition::VECOUT, TPosition::GM>(u);
        u = q.DeQue<TPosition::VECOUT, TPosition::GM, float>();
        DataCopy(dst[i * N], u, N); q.FreeTensor(u); }}"""),
    "in place": (RACE, f"""TQue<TPosition::VECIN, 0> q; pipe.InitBuffer(q, 2, 4 * N);
        LocalTensor<float> u; {EACH} {{ q.AllocTensor<float>(u); DataCopy(u, src, N);
        «q.EnQue(u); q.DeQue<float>(u);» Abs(a, u, N); q.FreeTensor(u); }}"""),
    "order through two queues": (RACE, f"""DataCopy(b, src, N); «¦Abs(a, b, N);»
        {EACH} {{ {LOAD} {TAKE} Add(v, v, b, N); in.FreeTensor(u); {STORE} }}"""),
    "a load before a long loop": (RACE, f"""DataCopy(b, src, N);
        {EACH} {{ Duplicate(a, 0.0f, N); FENCE(V_MTE3); DataCopy(dst[i * N], a, N);
        FENCE(MTE3_V); }}
        «FENCE(MTE2_V);» Abs(b, b, N);"""),
    "workspace": (RACE, f"""{EACH} {{ {LOAD} {TAKE} in.FreeTensor(u); {STORE} }}
        «FENCE(MTE3_MTE2);» {EACH} {{ DataCopy(a, dst[(t.n - 1 - i) * N], N); FENCE(MTE2_V);
        Add(b, b, a, N); FENCE(V_MTE2); }}"""),
    "skipped on data": (QUEUE, f"""{EACH} {{ {LOAD} u = in.DeQue<float>();
        if (keys.GetValue(i) < 0) {{ «in.FreeTensor(u);» continue; }}
        Abs(a, u, N); in.FreeTensor(u); }}"""),
    "skipped in an inner branch": (QUEUE, f"""{EACH} {{ if (keys.GetValue(i) == 0) continue;
        {LOAD} u = in.DeQue<float>();
        if (u.GetValue(0) > 0) {{ Abs(a, u, N); in.FreeTensor(u);
        }} «else in.FreeTensor(u);» }}"""),
    "a wait that is owed": (FLAG, f"""bool owed = false; {EACH} {{ if (keys.GetValue(i) > 0) {{
        if (owed) WAIT(MTE3_MTE2, 0); DataCopy(a, src, N); FENCE(MTE2_MTE3);
        DataCopy(dst[i * N], a, N); SET(MTE3_MTE2, 0); owed = true; }} }}
        «if (owed)» WAIT(MTE3_MTE2, 0);"""),
    "mutex": (RACE, f"""auto id = AllocMutexID(); {EACH} {{
        Mutex::Lock<PIPE_MTE2>(id); DataCopy(a, src, N); Mutex::Unlock<PIPE_MTE2>(id);
        Mutex::Lock<PIPE_V>(id); «Abs(b, a, N);» Mutex::Unlock<PIPE_V>(id); «¦Abs(b, a, N);» }}"""),
    "cube": (RACE, f"""TQue<TPosition::A1, 1> l1; TQue<TPosition::A2, 1> l0;
        TBuf<TPosition::B2> l0b;
        TBuf<TPosition::CO1> l0c; pipe.InitBuffer(l1, 2, 4 * N); pipe.InitBuffer(l0, 2, 4 * N);
        pipe.InitBuffer(l0b, 4 * N); pipe.InitBuffer(l0c, 4 * N);
        {EACH} {{ auto u = l1.AllocTensor<float>(); DataCopy(u, src, N); l1.EnQue(u);
        u = l1.DeQue<float>(); auto v = l0.AllocTensor<float>();
        LoadData(v, u, LoadData2DParams{{0, 2, 1, 0, 0, false, 0}}); l1.FreeTensor(u);
        «l0.EnQue(v); v = l0.DeQue<float>();»
        Mmad(l0c.Get<float>(), v, l0b.Get<float>(), MmadParams{{16, 16, 16, 0, false, true}});
        l0.FreeTensor(v); }}"""),
}  # fmt: skip

STRAIGHT = {
    "halves": (RACE, "DataCopy(a, src, N); Duplicate(a[«N¦N - 8»], 0.0f, N);"),
    "interleaved rows": (RACE, """DataCopy(a, src, {4, 1, 0, 1});
        DataCopy(dst, a[«8¦16»], {3, 1, 1, 0});"""),
    "the wrong direction": (RACE, "DataCopy(a, src, N); FENCE(«MTE2_V¦V_MTE2»); Abs(b, a, N);"),
    "set too early": (RACE, """«¦SET(MTE2_V, 0);» DataCopy(a, src, N); «SET(MTE2_V, 0);»
        WAIT(MTE2_V, 0); Abs(b, a, N);"""),
    "one pipe's barrier": (RACE, """DataCopy(a, src, N);
        PipeBarrier<«PIPE_ALL¦PIPE_MTE2»>(); Abs(b, a, N);"""),
    "through the scalar unit": (RACE, "DataCopy(a, src, N); FENCE(«MTE2_S¦MTE3_S»); Abs(b, a, N);"),
    "through the compiler's wait": (RACE, """DataCopy(a, src, N);
        Muls(b, a, «a.GetValue(0)¦1.0f», N);"""),
    "TQueSync": (RACE, """TQueSync<PIPE_MTE2, «PIPE_V¦PIPE_MTE3»> sync; DataCopy(a, src, N);
        sync.SetFlag(0); sync.WaitFlag(0); Abs(b, a, N);"""),
    "IDs that are never released": (FLAG, """for (int i = 0; i < 9; ++i) {
        auto id = pipe.AllocEventID<HardEvent::V_S>(); SET(V_S, id); WAIT(V_S, id);
        «pipe.ReleaseEventID<HardEvent::V_S>(id);» }"""),
    "the user's workspace": (RACE, """ws.SetGlobalBuffer((__gm__ float *)GetUserWorkspace(w) + N);
        DataCopy(ws, a, N); «FENCE(MTE3_MTE2);» DataCopy(b, ws, N);"""),
    "a list that is sorted": (RACE, """DataCopy(a, src, N); «FENCE(MTE2_V);»
        Sort32(b, a, a[N].ReinterpretCast<uint32_t>(), 2);"""),
    "no AllocTensor": (QUEUE, """LocalTensor<float> u« = in.AllocTensor<float>()»;
        in.FreeTensor(u);"""),
    "intrinsics": (FLAG, """set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
        wait_flag(PIPE_V, PIPE_MTE3, «EVENT_ID0¦EVENT_ID1»);"""),
    "a wait before its set": (FLAG, """WAIT(MTE2_V, 0); «¦PipeBarrier<PIPE_ALL>();»
        DataCopy(a, src, N); SET(MTE2_V, 0); Abs(b, a, N);"""),
    "a copy inside UB": (RACE, "DataCopy(b, a, N); «FENCE(V_MTE3);» DataCopy(dst, b, N);"),
    "two stores": (RACE, "DataCopy(dst, a, N); «PipeBarrier<PIPE_MTE3>();» DataCopy(dst, b, N);"),
    "two loads": (RACE, """DataCopy(a, src, N); DataCopy(a, src[N], N); FENCE(MTE2_V);
        Abs(b, «b¦a», N);"""),
    "two atomic stores": (RACE, """«SetAtomicAdd<float>();» DataCopy(dst, a, N);
        SetAtomicAdd<float>(); DataCopy(dst, b, N); SetAtomicNone();"""),
    "by hand": (RACE, """LocalTensor<float> u(TPosition::VECCALC, 65536, N),
        v(TPosition::VECCALC, 65536 + «4¦2» * N, N); DataCopy(dst, u, N); DataCopy(v, src, N);"""),
    "pools": (RACE, """TBufPool<TPosition::VECCALC> first, second; TBuf<TPosition::VECCALC> p, q;
        pipe.InitBufPool(first, 4 * N); pipe.InitBufPool(second, 4 * N, first);
        first.InitBuffer(p, 4 * N); DataCopy(dst, p.Get<float>(), N); first.Reset();
        «FENCE(MTE3_MTE2);» second.InitBuffer(q, 4 * N); DataCopy(q.Get<float>(), src, N);"""),
    "Reset waits for freed tensors": (RACE, """auto v = out.AllocTensor<float>();
        DataCopy(dst, v, N); «out.FreeTensor(v);» pipe.Reset(); pipe.InitBuffer(aBuf, 48 * N);
        Duplicate(aBuf.Get<float>(), 0.0f, 12 * N);"""),
    "one side waits": (RACE, """DataCopy(a, src, N);
        if (keys.GetValue(N) > 0) FENCE(MTE2_V); «else PipeBarrier<PIPE_ALL>();» Abs(b, a, N);"""),
    "two sides": (RACE, """if (keys.GetValue(0) > 0) Duplicate(a, 0.0f, N);
        «else» DataCopy(a, src, N);"""),
    "one condition twice": (FLAG, """int key = keys.GetValue(0); if (key > 0) SET(V_S, 0);
        «if (key > 0)» WAIT(V_S, 0);"""),
    "opposite conditions": (RACE, """int key = keys.GetValue(0); if (key > 0) Duplicate(a, 0.0f, N);
        «if (key <= 0)» DataCopy(a, src, N);"""),
    "an early return": (FLAG, """SET(V_MTE2, 0);
        if (keys.GetValue(0) == 0) { «WAIT(V_MTE2, 0);» return; } WAIT(V_MTE2, 0);"""),
    "a prefetch in a loop on data": (RACE, """int count = keys.GetValue(0); uint32_t i = 0;
        TQue<TPosition::VECIN, 2> q; pipe.InitBuffer(q, 2, 4 * N); if (count <= 0) return;
        auto u = q.AllocTensor<float>(); DataCopy(u, src, N); q.EnQue(u);
        for (; i < count; ++i) { if (i + 1 < count) { u = q.AllocTensor<float>();
        DataCopy(u, src, N); q.EnQue(u); } u = q.DeQue<float>(); Abs(a, u, N); q.FreeTensor(u);
        «FENCE(V_MTE3);» DataCopy(dst[i * N], a, N); FENCE(MTE3_V); }"""),
    "a TBuf as a queue": (RACE, """for (int i = 0; i < 3; ++i) { auto u = aBuf.AllocTensor<float>();
        DataCopy(u, src, N); «PipeBarrier<PIPE_ALL>();» Abs(b, u, N); FENCE(V_MTE2); }"""),
    "a cross-core flag": (RACE, """DataCopy(dst, a, N);
        CrossCoreSetFlag<0, «PIPE_MTE3¦PIPE_V»>(3); CrossCoreWaitFlag(3); DataCopy(b, dst, N);"""),
}  # fmt: skip

WITHOUT_AUTO_SYNC = {
    "two vector calls": "Abs(b, a, N); «PipeBarrier<PIPE_V>();» Exp(a[N], b, N);",
    "SetValue and a store": "a.SetValue(3, 1.0f); «FENCE(S_MTE3);» DataCopy(dst, a, 8);",
    "an assignment and a vector call": "a(3) = 1.0f; «FENCE(S_V);» Abs(b, a, 8);",
    "a load and an element": "DataCopy(a, src, N); «FENCE(MTE2_S);» float first = a(0);",
    "a store and SetValue": "DataCopy(dst, a, N); «FENCE(MTE3_S);» a.SetValue(0, 1.0f);",
    "an index from data": "DataCopy(a, src, 4 * N); «FENCE(MTE2_S);» a.GetValue(keys.GetValue(0));",
}

PARTIALS = "DataCopy(ws[GetBlockIdx() * 8], a, 8);"
ON_CORES = {
    "partial sums": (RACE, f"""{PARTIALS} «SyncAll();¦PipeBarrier<PIPE_ALL>();»
        if (GetBlockIdx() == 0) DataCopy(b, ws, 32);"""),
    "a flag on another pipe": (RACE, f"""{PARTIALS} CrossCoreSetFlag<0, «PIPE_MTE3¦PIPE_V»>(1);
        CrossCoreWaitFlag(1); DataCopy(b, ws[(GetBlockIdx() + 1) % 4 * 8], 8);"""),
    "zeros before atomic adds": (RACE, """if (GetBlockIdx() == 0) InitOutput(ws, N, 0.0f);
        «SyncAll();¦PipeBarrier<PIPE_ALL>();» SetAtomicAdd<float>(); DataCopy(ws, a, N);
        SetAtomicNone();"""),
    "an idle core": (FLAG, "if (GetBlockIdx() == 3) { «SyncAll();» return; } SyncAll();"),
    "another ID": (FLAG, """KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
        CrossCoreSetFlag<0, PIPE_MTE3>(1); CrossCoreWaitFlag(«1¦2»);"""),
    "a hand-over from the cube": (RACE, """KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
        if ASCEND_IS_AIV { DataCopy(ws[GetBlockIdx() * N], a, N);
        «CrossCoreSetFlag<2, PIPE_MTE3>(1);» }
        if ASCEND_IS_AIC { TBuf<TPosition::A1> l1; pipe.InitBuffer(l1, 4 * N);
        «CrossCoreWaitFlag(1);»
        DataCopy(l1.Get<float>(), ws[GetBlockIdx() * N], N); }"""),
}  # fmt: skip


@pytest.fixture
def report(lint_files):
    def run(body, chip="910b2", **values):
        values = {"n": 5, "blockDim": 1} | values
        given = {name: value for name, value in values.items() if value is not None}
        return lint_files({"k.cpp": KERNEL.replace("BODY", body)}, chip, **given)

    return run


@pytest.fixture
def found(report):
    return lambda *arguments, **values: _of_order(report(*arguments, **values))


def _of_order(report):
    return [finding for finding in report.findings if finding.rule in RULES]


def right(body):
    return re.sub(r"«([^¦»]*)¦?[^»]*»", r"\1", body)


def wrong(body):
    return re.sub(r"«[^¦»]*¦?([^»]*)»", r"\1", body)


def check(found, rule, body, **values):
    assert found(right(body), **values) == []
    assert rule in {each.rule for each in found(wrong(body), **values) if each.severity == "error"}


@pytest.mark.parametrize(("chip", "count"), [("910b2", 8), ("910a", 4)])
def test_an_event_id_must_be_one_that_the_chip_has(found, chip, count):
    body = f"int id = «{count - 1}¦{count}»; SET(MTE2_V, id); WAIT(MTE2_V, id);"
    check(found, FLAG, body, chip=chip)


def test_the_pairs_are_found():
    assert len(PAIRS) == 7


@pytest.mark.parametrize("path", PAIRS, ids=lambda path: path.parent.name)
def test_the_fault_of_a_pair_is_found_and_its_repair_is_clean(lint_files, path):
    case = json.loads(path.read_text(encoding="utf-8"))

    def findings(name, values):
        files = {name: (path.parent / name).read_text(encoding="utf-8")}
        return lint_files(files, case["chip"], **values).findings

    errors = [each for each in findings("bad.cpp", case["values"]) if each.severity == "error"]
    assert {each.rule for each in errors} == {case["rule"]}
    assert {each.line for each in errors} & set(case["lines"])
    clean = [("good.cpp", case["values"])]
    clean += [("bad.cpp", case["clean_values"])] if case["clean_values"] else []
    for name, values in clean:
        assert [f for f in findings(name, values) if f.severity == "error" or f.rule in RULES] == []


@pytest.mark.parametrize("name", IN_LOOPS)
@pytest.mark.parametrize("trips", [6, 1001])
def test_a_loop_is_checked_whether_or_not_iterations_are_skipped(found, name, trips):
    check(found, *IN_LOOPS[name], n=trips)


@pytest.mark.parametrize("name", IN_LOOPS)
def test_a_right_loop_of_unknown_length_is_clean(found, name):
    assert found(right(IN_LOOPS[name][1]), n=None) == []


@pytest.mark.parametrize("name", STRAIGHT)
def test_order_in_straight_code_and_branches(found, name):
    check(found, *STRAIGHT[name])


@pytest.mark.parametrize("name", WITHOUT_AUTO_SYNC)
def test_the_compiler_inserts_these_waits_only_with_auto_sync(found, name):
    check(found, RACE, WITHOUT_AUTO_SYNC[name], autoSync=0)
    assert found(wrong(WITHOUT_AUTO_SYNC[name])) == []


@pytest.mark.parametrize("name", ON_CORES)
def test_order_between_cores(found, name):
    check(found, *ON_CORES[name], blockDim=4)


def test_the_950_orders_vector_calls_itself(found):
    assert found(wrong(WITHOUT_AUTO_SYNC["two vector calls"]), "950pr", autoSync=0) == []


def test_a_race_names_both_calls_both_pipes_the_bytes_and_the_wait(found):
    (finding,) = found("DataCopy(a, src, N);\nAbs(b, a[512], N);")
    assert finding.message == (
        "Abs on V reads bytes 2048 to 4096 of `aBuf`, which the DataCopy at line 29 may still "
        "write on MTE2 (read after write); there is no wait for MTE2_V between them"
    )
    assert finding.line == 30


@pytest.mark.parametrize(
    ("body", "severity"),
    [
        ("Abs(b, a, N); Duplicate(a, 0.0f, N);", "note"),
        ("Abs(b, a, N); FENCE(V_MTE2); Exp(b, b, N);", "error"),
        ("Abs(b, a, N); FENCE(MTE2_V); Exp(b, b, N);", "warning"),
        ("ReduceSum(b, a, a[N], N); DataCopy(dst, b, 8);", "note"),
        ("DataCopy(dst, a, 16); DataCopy(dst[12], b, 8);", "warning"),
        ("a(0) = 1.0f; Abs(b, b, N); FENCE(V_MTE3); DataCopy(dst, a, 8);", "warning"),
        ("a(0) = 1.0f; FENCE(V_MTE3); DataCopy(dst, a, 8);", "error"),
    ],
)
def test_only_a_race_that_the_hardware_is_likely_to_show_is_an_error(found, body, severity):
    assert [each.severity for each in found(body, autoSync=0)] == [severity]


def test_a_second_set_that_is_waited_for_at_once_is_one_warning(found):
    body = "SET(MTE2_S, 0); DataCopy(a, src, N); SET(MTE2_S, 0); WAIT(MTE2_S, 0); WAIT(MTE2_S, 0);"
    findings = found(body + "Abs(b, a, N);")
    assert [(each.rule, each.severity) for each in findings] == [(FLAG, "warning")]


def test_a_leak_in_a_loop_on_data_is_a_warning(found):
    body = f"for (int i = 0, n = keys.GetValue(0); i < n; ++i) {{ {LOAD} in.DeQue<float>(); }}"
    (finding,) = found(body)
    assert (finding.rule, finding.severity) == (QUEUE, "warning")
    assert finding.message.startswith("if the loop at line 29 runs 4 times, AllocTensor on `in`")


@pytest.mark.parametrize("call", ["HandOver();", "SetWait<HardEvent::MTE2_V>(0);", "Pass(pipe);"])
def test_an_unknown_call_may_synchronise_and_coverage_says_so(report, call):
    checked = report(f"DataCopy(a, src, N); {call} Abs(b, a, N); WAIT(V_S, 0);")
    assert _of_order(checked) == []
    assert not checked.coverage.complete
    assert [gap.line for gap in checked.coverage.gaps] == [29]


@pytest.mark.parametrize("call", ["SetVectorMask<float>(0, 1);", "int k = Twice(3);"])
def test_a_call_that_cannot_wait_hides_nothing(found, call):
    assert [each.rule for each in found(f"DataCopy(a, src, N); {call} Abs(b, a, N);")] == [RACE]
