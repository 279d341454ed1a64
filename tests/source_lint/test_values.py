"""Garbage that reaches an output, integers that are cut short, and the bounds of compute calls."""

import pytest

BUFFERS = """
    TBuf<TPosition::VECCALC> first, second, small, last;
    pipe.InitBuffer(first, 4096); pipe.InitBuffer(second, 4096);
    pipe.InitBuffer(small, 256); pipe.InitBuffer(last, 1024);
    auto a = first.Get<float>(); auto b = second.Get<float>(); auto s = small.Get<float>();
    auto flags = last.Get<uint8_t>();
    auto *pa = (__ubuf__ float *)a.GetPhyAddr(); auto *ps = (__ubuf__ float *)s.GetPhyAddr();
"""
HELPERS = """
#define LOAD(to, n) DataCopyPad(to, xGm, DataCopyExtParams{1, (n) * 4, 0, 0, 0}, {false, 0, 0, 0})
#define STORE(from, n) DataCopyPad(yGm, from, DataCopyExtParams{1, (n) * 4, 0, 0, 0})
#define SUM(from, n) ReduceSum(s, from, ub, n); STORE(s, 1)
using namespace AscendC::Reg;
uint32_t Widen(uint16_t row) { return row; }
uint16_t Half(uint32_t rows) { return rows / 2; }
struct Small { uint16_t rows; };
"""
RULES = ("uninitialised-read", "value-narrowed", "copy-out-of-bounds", "local-address-unaligned")
TILES = """TQue<TPosition::VECIN, 2> in; pipe.InitBuffer(in, 2, 256);
    Duplicate(b, 0.0f, 64);
    for (int i = 0; i <= 500; ++i) {
        const int n = i == 499 ? 24 : 64;
        if (i < 500) { auto next = in.AllocTensor<float>(); LOAD(next, n); in.EnQue(next); }
        if (i > 0) { auto x = in.DeQue<float>(); Add(b, b, x, %s); in.FreeTensor(x); }
    }
    SUM(b, 64);"""


@pytest.fixture
def found(lint):
    def run(body, chip="910b2", before="", **values):
        report = lint(BUFFERS + body, HELPERS + before, chip, **values)
        assert report.coverage.complete, report.coverage.gaps
        return [f for f in report.findings if f.rule in RULES]

    return run


@pytest.mark.parametrize(
    ("body", "reader"),
    [
        ("LOAD(a, 64); Add(b, b, a, 64); STORE(b, 64);", "Add"),
        ("LOAD(a, 64); MulAddDst(b, a, a, 64); SUM(b, 64);", "MulAddDst"),
        ("LOAD(a, 64); Muls(b, b, 0.0f, 64); Add(b, b, a, 64); STORE(b, 64);", "Muls"),
        ("LOAD(a, 20); SUM(a, 24);", "ReduceSum"),
        ("LOAD(a, 20); Mul(b, a, a, 64); SUM(b, 64);", "ReduceSum"),
        ("LOAD(a, 20); ReduceMax(s, a, b, 64); Duplicate(b, s.GetValue(0), 8);", "ReduceMax"),
        ("LOAD(a, 100); WholeReduceSum(s, a, 64, 2, 1, 1, 8); STORE(s, 2);", "WholeReduceSum"),
        ("LOAD(a, 100); Exp(b, a, 64); STORE(b, 100);", "DataCopyPad"),
        ("LOAD(a, 100); Exp(b, a, 64); DataCopy(ub, b, 104); STORE(ub, 100);", "DataCopyPad"),
        ("LOAD(a, 20); SetAtomicAdd<float>(); DataCopy(yGm, a, 24);", "DataCopy"),
        ("for (int i = 0; i < 7; ++i) s.SetValue(i, 1.0f); STORE(s, 8);", "DataCopyPad"),
        ("float v = a(3);", "GetValue"),
        (
            "LOAD(a, 100); CompareScalar(flags, a, 0.0f, CMPMODE::GT, 100);"
            "Select(b, flags, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 100); STORE(b, 100);",
            "Select",
        ),
        (
            "DataCopyPad(a, xGm, {1, 80, 0, 0, 0}, {false, 0, 4, 0});"
            "ReduceMax(s, a, b, 24); STORE(s, 1);",
            "ReduceMax",
        ),
        (TILES % 64, "ReduceSum"),
    ],
)
def test_garbage_that_reaches_an_output(found, body, reader):
    (finding,) = found(body)
    assert (finding.rule, finding.message.split()[0]) == ("uninitialised-read", reader)


@pytest.mark.parametrize(
    "body",
    [
        "LOAD(a, 20); Exp(b, a, 64); STORE(b, 20);",
        "LOAD(a, 20); Exp(b, a, 64); SUM(b, 20);",
        "LOAD(a, 20); ReduceMax(s, a, b, 24); STORE(s, 1);",
        "LOAD(a, 64); ReduceSum(s, a, b, 64); DataCopy(yGm, s, 8);",
        "DataCopyPad(a, xGm, {1, 80, 0, 0, 0}, {true, 0, 4, 0}); SUM(a, 24);",
        "LOAD(a, 20); uint64_t m[2] = {~0ull << 20, 0};Duplicate(a, 0.0f, m, 1, 1, 8); SUM(a, 64);",
        "LOAD(a, 20); for (int i = 20; i < 1000; ++i) a.SetValue(i, 0); SUM(a, 1000);",
        "Duplicate(a, 0.0f, 64); LOAD(a, 24); SUM(a, 64);",
        "LOAD(a, 64); SUM(a, 64); Duplicate(a, 0.0f, 64); LOAD(a, 24); SUM(a, 64);",
        "LOAD(a, 20); Duplicate(b, 0.0f, 24); Duplicate(b, 1.0f, 20);Mul(a, a, b, 24); SUM(a, 24);",
        "LOAD(a, 64); WholeReduceSum(s, a, 64, 8, 1, 1, 8); Brcb(b, s, 1, {1, 8}); STORE(b, 8);",
        "LOAD(a, 24); Duplicate(last.Get<float>(), 0.0f, 8); flags.SetValue(0, 255);"
        "Select(b, flags, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64); SUM(b, 64);",
        "auto n = b.ReinterpretCast<int32_t>(); Muls(n, n, 0, 64); STORE(b, 64);",
        "LOAD(a, 8); if (a.GetValue(0) > 0) Exp(b, a, 8); else Abs(b, a, 8); STORE(b, 8);",
        "LOAD(a, 16); DataCopy(yGm, a, 64); DataCopy(yGm[16], a, 16);"
        "DataCopy(yGm[32], a, 16); DataCopy(yGm[48], a, 16);",
        "LOAD(s, 64); Exp(a, s, 128); STORE(a, 64);",
        "LOAD(a, 64); SUM(a, 64); Muls(a, a, 0.0f, 64); LOAD(a, 24); SUM(a, 64);",
        "uint32_t d[2] = {8, 64}, e[2] = {8, 1}; BroadCast<float, 2, 1>(b, a, d, e);",
        TILES % "i == 500 ? 24 : 64",
    ],
)
def test_garbage_that_is_dropped(found, body):
    assert found(body) == []


@pytest.mark.parametrize(("slots", "count"), [(4, 0), (6, 1)])
def test_a_workspace_holds_only_what_the_cores_store(lint_files, slots, count):
    text = """using namespace AscendC;
    __global__ __aicore__ void total(GM_ADDR y, GM_ADDR workspace) {
        TPipe pipe; TBuf<TPosition::VECCALC> buf; pipe.InitBuffer(buf, 4096);
        auto ub = buf.Get<float>();
        GlobalTensor<float> parts, yGm;
        parts.SetGlobalBuffer((__gm__ float *)workspace); yGm.SetGlobalBuffer((__gm__ float *)y);
        Duplicate(ub, 1.0f, 8); DataCopy(parts[GetBlockIdx() * 8], ub, 8);
        SyncAll();
        if (GetBlockIdx() > 0) return;
        DataCopy(ub, parts, SLOTS * 8); ReduceSum(ub, ub, ub[512], SLOTS * 8); DataCopy(yGm, ub, 8);
    }"""
    findings = lint_files({"k.cpp": text}, blockDim=4, SLOTS=slots).findings
    assert sum(f.rule == "uninitialised-read" for f in findings) == count


@pytest.mark.parametrize(
    ("body", "severity", "subject"),
    [
        ("DataCopy(a, xGm[Widen(t.n) * 8], 8);", "error", "uint16_t parameter `row`"),
        ("DataCopy(a, xGm[Widen(t.n) << 3], 8);", "error", "uint16_t parameter `row`"),
        ("DataCopy(a, xGm[Half(t.n * 2) * 8], 8);", "error", "uint16_t result of `Half`"),
        ("int16_t at = t.n / 2; DataCopy(a, xGm[at], 8);", "error", "int16_t `at`"),
        ("uint8_t n; n = t.n / 200; Duplicate(a, 0.0f, n);", "error", "uint8_t `n`"),
        ("uint16_t n = t.n; for (int i = 0; i < n; ++i) LOAD(a, 8);", "error", "uint16_t `n`"),
        (
            "Small all{t.n}; LOAD(a, min(all.rows, 1000u) / 8); if (all.rows > 9000) {}",
            "error",
            "`rows`",
        ),
        ("for (uint8_t i = 0; i < 256; ++i) if (i == 1) break;", "error", "uint8_t counter `i`"),
        (
            "uint16_t at = 0; for (int i = 0; i < 9000; ++i) { DataCopy(a, xGm[at], 8); at += 8; }",
            "error",
            "uint16_t `at`",
        ),
        ("if (Widen(t.n) > xGm.GetValue(0)) LOAD(a, 8);", "error", "uint16_t parameter `row`"),
        ("DataCopy(a, xGm[static_cast<uint16_t>(t.n)], 8);", "warning", "cast to uint16_t"),
        ("Duplicate(a, (float)Widen(t.n), 8);", "warning", "uint16_t parameter `row`"),
    ],
)
def test_a_value_that_is_cut_short(found, body, severity, subject):
    (finding,) = (f for f in found(body, n=70000) if f.rule == "value-narrowed")
    assert finding.severity == severity
    assert subject in finding.message


def test_a_field_of_tiling_data_that_is_too_narrow(found):
    body, struct = "DataCopy(a, xGm[t.rows * 8], 8);", "struct RowTiling { uint16_t rows; };"
    (finding,) = found(body, before=struct, rows=70000)
    assert finding.message == (
        "70000 becomes 4464 in the uint16_t field `rows` of TilingData, "
        "so `x` is used at byte 142848 instead of 2240000"
    )
    assert found(body, before=struct, rows=65535) == []


@pytest.mark.parametrize(
    "body",
    [
        "uint16_t unused = t.n;",
        "uint16_t low = t.n & 0xFFFF; DataCopy(a, xGm[low], 8);",
        "uint16_t low = t.n, high = t.n >> 16; DataCopy(a, xGm[high * 65536 + low], 8);",
        "flags.SetValue(0, static_cast<uint8_t>(t.n)); uint8_t low = t.n; flags.SetValue(1, low);",
        "Duplicate(a, (float)static_cast<uint8_t>(t.n), 8);",
        "uint8_t slot = t.n; a.SetValue(slot, 0);",
        "uint8_t turn = t.n; DataCopy(a[turn % 2 * 8], xGm, 8);"
        "DataCopy(a[(turn & 1) * 8], xGm, 8);",
        "if (static_cast<uint16_t>(t.n) == t.n) LOAD(a, 8);",
        "uint16_t all = -1; if (all > 5) LOAD(a, 8);",
        "uint16_t hash = t.n * 2654435761u; if (hash < 60000) LOAD(a, 8);",
        "uint16_t gap = t.n; DataCopy(a, xGm, {1, 1, gap, 0});",
    ],
)
def test_a_value_that_is_cut_on_purpose_or_to_no_effect(found, body):
    assert found(body, n=70000) == []


def in_registers(body):
    start = "RegTensor<float> v; uint32_t n = 16; MaskReg all = CreateMask<float>();"
    return f"LOAD(a, 1024); __VEC_SCOPE__ {{ {start} MaskReg some = UpdateMask<float>(n); {body} }}"


BOUNDS, GRID = "copy-out-of-bounds", "local-address-unaligned"


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        ("Brcb(s, a, 2, {1, 8});", [BOUNDS]),
        ("WholeReduceSum(s, ub, 64, 64, 1, 1, 8);", []),
        ("WholeReduceMax(s, ub, 64, 64, 1, 1, 8);", [BOUNDS]),
        ("Compare(s.ReinterpretCast<uint8_t>(), ub, ub, CMPMODE::LT, 4096);", [BOUNDS]),
        ("Tanh(s, a, 65);", [BOUNDS]),
        ("s.SetValue(64, 0);", [BOUNDS]),
        ("float v = s.GetValue(64);", [BOUNDS]),
        ("LOAD(s, 64); Exp(a, s, 128); STORE(a, 128);", [BOUNDS]),
        (
            "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(65);"
            "Abs<float, false>(s, a, 0, 1, {1, 1, 8, 8});",
            [BOUNDS],
        ),
        ("WholeReduceSum(s[1], a, 64, 1, 1, 1, 8);", []),
        ("WholeReduceMax(s[1], a, 64, 1, 1, 1, 8);", [GRID]),
        ("BlockReduceSum(s[4], a, 1, 64, 1, 1, 8);", [GRID]),
        ("Sigmoid(a[3], b, 8);", [GRID]),
        ("Abs(a[3], b, 0);", []),
        (in_registers("LoadAlign(v, pa + 4); StoreAlign(ps, v, all);"), [GRID]),
        (in_registers("LoadAlign<float, LoadDist::DIST_BRC_B32>(v, pa + 1);"), []),
        (in_registers("UnalignReg u; LoadUnAlignPre(u, pa + 1); LoadUnAlign(v, u, pa + 1);"), []),
        (
            in_registers("StoreAlign<float, StoreDist::DIST_FIRST_ELEMENT_B32>(ps + 63, v, all);"),
            [],
        ),
        (in_registers("StoreAlign(ps + 48, v, some);"), []),
        (in_registers("StoreAlign(ps + 48, v, all);"), [BOUNDS]),
        (in_registers("LoadAlign(v, pa + 1008); Exp(v, v, all); StoreAlign(ps, v, some);"), []),
        (
            in_registers("LoadAlign(v, pa + 1008); Exp(v, v, all); StoreAlign(ps, v, all);"),
            [BOUNDS],
        ),
    ],
)
def test_the_bounds_and_alignment_of_compute_calls(found, body, rules):
    assert [f.rule for f in found(body, "950pr")] == rules


def test_tensors_of_catlass_in_a_call_operator_for_one_kind_of_core(lint):
    kernel = """struct Kernel {
        template <int32_t CORE = g_coreType> void operator()(uint32_t ranks);
        template <> void operator()<AscendC::AIC>(uint32_t ranks) {}
        template <> void operator()<AscendC::AIV>(uint32_t ranks) {
            Duplicate(resource.ubBuf.template GetBufferByByte<float>(ranks * 4), 0.0f, 8);
        }
        Arch::Resource<Arch::AtlasA2> resource;
    };"""
    for ranks, expected in ((4, [GRID]), (8, [])):
        findings = lint("Kernel run; run(t.ranks);", kernel, ranks=ranks).findings
        assert [f.rule for f in findings if f.severity == "error"] == expected


def test_the_launch_bound_of_simt_code_declares_nothing(found):
    simt = """namespace constants { const uint32_t THREADS = 65; }
    namespace sort {
        using namespace constants;
        __simt_vf__ LAUNCH_BOUND(THREADS) __aicore__ void Scan(uint32_t n) {}
    }"""
    assert [f.rule for f in found("Duplicate(s, 0.0f, sort::THREADS);", before=simt)] == [BOUNDS]
