"""Faults beyond the pairs, those of public bugs among them, and the guards against false errors."""

import pytest

BAD_COPY = "DataCopy(yGm, ub, t.n);"


def test_a_wrapped_32_bit_offset(errors):
    body = "{} at = ({})t.row * (uint32_t)t.width; DataCopy(ub, xGm[at], 64);"
    values = {"row": 600_000, "width": 8192}
    assert errors(body.format("uint64_t", "uint32_t"), **values) == ["offset-overflow"]
    assert errors(body.format("uint64_t", "uint64_t"), **values) == []


def test_unsigned_wrapping_that_cancels_is_no_overflow(errors):
    assert errors("uint32_t a = 8, b = 16; DataCopy(ub, xGm[a - b + 72], 64);") == []


def test_a_launch_wider_than_65535(errors):
    assert errors("", blockDim=65535) == []
    assert errors("", blockDim=65536) == ["field-overflow"]


def test_rows_packed_at_their_raw_length(errors):
    body = """for (uint32_t rank = 0; rank < 16; rank++)
        DataCopyPad(ub[rank * t.pitch], xGm[rank * 12], {1, 48, 0, 0, 0}, {false, 0, 0, 0});"""
    assert errors(body, pitch=12) == ["local-address-unaligned"]
    assert errors(body, pitch=16) == []


def test_an_offset_is_known_to_be_unaligned_without_its_value(errors):
    body = "auto late = buf.GetWithOffset<float>(8, t.ranks * 32 + {}); Duplicate(late, 0.0f, 8);"
    assert errors(body.format(4)) == ["local-address-unaligned"]
    assert errors(body.format(64)) == []


def test_the_size_of_an_argument_can_be_given(errors):
    body = "for (int row = 0; row < t.rows; row += 4) DataCopy(ub, xGm[row * 64], 4 * 64);"
    assert errors(body, rows=22, **{"x:bytes": 22 * 256}) == ["copy-out-of-bounds"]
    assert errors(body, rows=24, **{"x:bytes": 24 * 256}) == []


def test_a_buffer_that_grows_with_a_value_names_the_first_that_fails(lint):
    body = "TBuf<> more; pipe.InitBuffer(more, 86 * t.experts * sizeof(int32_t));"
    (finding,) = (f for f in lint(body, experts="128..512:128").findings if f.severity == "error")
    assert finding.rule == "buffer-overflow"
    assert finding.message.startswith("with experts=384: the buffers take 197632 B")


def test_reset_frees_the_pipe(errors):
    assert errors("pipe.Reset(); TBuf<> all; pipe.InitBuffer(all, 180000);") == []


def test_the_reserve_is_an_error_only_beside_a_call_that_uses_it(lint):
    fill = "TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 2, 65536);"
    select = "Select(ub, ub, ub, ub, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);"
    assert [f.rule for f in lint(fill).findings] == ["reserved-memory"]
    assert [f.rule for f in lint(fill + select).findings] == ["buffer-overflow"]


SELECT = "Select(ub, ub, ub, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);"
ADD_DEQ_RELU = "AddDeqRelu(ub, ub, ub, 64);"
BRCB = "Brcb(ub, ub[64], 1, {1, 8});"


@pytest.mark.parametrize(
    ("chip", "call", "severity"),
    [
        ("910b2", SELECT, "error"),
        ("910b2", ADD_DEQ_RELU, "error"),
        ("910b2", "Select(ub, ub, ub, ub, SELMODE::VSEL_CMPMASK_SPR, 64);", "note"),
        ("910b2", "Select(ub, ub, ub, 1, BinaryRepeatParams());", "warning"),
        ("910b2", "SelectWithBytesMask(ub, ub, 0.0f, ub, ub, {1, 64, 64});", "warning"),
        ("910b2", "Sign(ub, ub, 64);", "warning"),
        ("910b2", BRCB, "note"),
        ("310p3", SELECT, "error"),
        ("310p3", BRCB, "error"),
        ("310p3", ADD_DEQ_RELU, "note"),
        ("310p3", "DataCopy(ub, xGm, Nd2NzParams{1, 16, 16, 0, 16, 16, 1, 0});", "warning"),
        ("910a", SELECT, "note"),
    ],
)
def test_which_calls_use_the_reserve(lint, chip, call, severity):
    rest = (128 if chip == "910b2" else 192) * 1024
    fill = f"TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 2, {rest // 2});"
    findings = lint(fill + call, chip=chip).findings
    rules = ("buffer-overflow", "reserved-memory")
    assert [f.severity for f in findings if f.rule in rules] == [severity]


def test_a_pool_bounds_its_buffers(errors):
    body = """TBufPool<TPosition::VECCALC> pool; TBuf<> part;
        pipe.InitBufPool(pool, 1024); pool.InitBuffer(part, t.n);"""
    assert errors(body, n=1024) == []
    assert errors(body, n=1025) == ["buffer-overflow"]


def test_padded_rows_used_as_packed(errors):
    body = """DataCopyPad(ub, xGm, {16, 9 * sizeof(float), 0, 0, 0}, {false, 0, 0, 0});
        Abs(ub, ub, t.n);"""
    assert errors(body, n=16 * 9) == ["wrong-unit"]
    assert errors(body, n=16 * 16) == []


@pytest.mark.parametrize(
    ("copy", "rule", "repaired"),
    [
        ("DataCopy(ub, xGm, 16384 * sizeof(float));", "wrong-unit", "(16384 * sizeof(float)) / 4"),
        ("DataCopy(ub, xGm, {64, 256, 0, 0});", "wrong-unit", "256 / 8"),
        ("DataCopy(ub, xGm, {64, 32, 0, 32});", "stride-as-pitch", "0"),
    ],
)
def test_a_cause_is_named_once_and_its_fix_clears_it(lint, errors, copy, rule, repaired):
    (finding,) = lint(copy).findings
    (edit,) = finding.fix.edits
    assert (finding.rule, edit.text) == (rule, repaired)
    assert errors(copy[: edit.column - 5] + edit.text + copy[edit.end_column - 5 :]) == []


def test_a_stride_that_is_never_applied_may_hold_anything(errors):
    assert errors("DataCopy(ub, xGm, {1, 8, (uint16_t)70000, 0});") == []
    assert errors("DataCopy(ub, xGm, {2, 8, (uint16_t)70000, 0});") == ["field-overflow"]


def test_loop_mode_counts_towards_the_footprint_until_it_is_reset(errors):
    mode = "SetLoopModePara({4, 1, 32768, 32768, 0, 0}, DataCopyMVType::OUT_TO_UB);"
    reset, copy = "ResetLoopModePara(DataCopyMVType::OUT_TO_UB);", "DataCopy(ub, xGm, 64);"
    assert errors(mode + copy, chip="950pr") == ["copy-out-of-bounds"]
    assert errors(mode + reset + copy, chip="950pr") == []
    assert errors(mode + copy) == ["api-unsupported"]


def test_nddma(errors):
    body = """NdDmaLoopInfo<2> info{{1, 500}, {1, 256}, {256, t.rows}, {0, 0}, {0, 0}};
        NdDmaParams<float, 2> params{info, 0};
        DataCopy<float, 2>(ub, xGm, params);"""
    assert errors(body, chip="950pr", rows=64) == []
    assert errors(body, chip="950pr", rows=65) == ["copy-out-of-bounds"]
    assert errors(body, rows=64) == ["api-unsupported"]


@pytest.mark.parametrize(
    "body",
    [
        "SetAtomicAdd<float>(); DataCopy(yGm, ub, 64); SetAtomicNone();",
        "if (GetBlockIdx() == 0) DataCopy(yGm, ub, 64); SyncAll(); "
        "if (GetBlockIdx() == 1) DataCopy(yGm, ub, 64);",
        "if (xGm.GetValue(GetBlockIdx()) > 0) DataCopy(yGm, ub, 64);",
    ],
)
def test_shared_writes_that_are_no_race(errors, body):
    assert errors(body, blockDim=4) == []


def test_a_branch_on_a_missing_value_is_no_error(lint, errors):
    body = f"if (t.aligned) {{ {BAD_COPY} }}"
    (finding,) = lint(body, n=3).findings
    assert finding.severity == "warning"
    assert "`aligned`" in finding.help
    assert errors(body, n=3, aligned=1) == ["copy-size-unaligned"]


def test_a_branch_on_data_or_an_early_return_hides_nothing(errors):
    assert errors(f"if (xGm.GetValue(0) > 0) {{ {BAD_COPY} }}", n=3) == ["copy-size-unaligned"]
    assert errors(f"if (t.idle) return; {BAD_COPY}", n=3) == ["copy-size-unaligned"]


def test_with_no_tiling_key_an_error_must_hold_for_every_key(errors):
    keyed = "if (TILING_KEY_IS(1)) {{ {} }} else if (TILING_KEY_IS(2)) {{ {} }}".format
    one = keyed(BAD_COPY, "DataCopy(yGm, ub, 8);").replace("if", "pipe.Reset(); if", 1)
    assert errors(one, n=3) == []
    assert errors(one, n=3, tilingKey=1) == ["copy-size-unaligned"]
    assert errors(keyed(BAD_COPY, BAD_COPY), n=3) == ["copy-size-unaligned"] * 2


def test_a_macro_that_the_preprocessor_took_as_0_is_not_guessed_otherwise(errors):
    before = "#if MODE == 1\nconstexpr int N = 8;\n#else\nconstexpr int N = 3;\n#endif"
    body = "if constexpr (MODE == 1) DataCopy(yGm, ub, N);"
    assert errors(body, before) == errors(body, before, MODE=1) == []


def test_cores_in_step_and_uneven_shares_are_warned_of(lint):
    in_step = "for (int i = 0; i < 8; i++) DataCopy(ub, xGm[i * 8192], 8192);"
    uneven = """int tiles = GetBlockIdx() == 7 ? 9 : 2;
        for (int i = 0; i < tiles; i++) DataCopy(ub, xGm[(GetBlockIdx() * 2 + i) * 8192], 8192);"""
    assert "address-conflict" in {f.rule for f in lint(in_step, blockDim=8).findings}
    assert {"address-conflict", "core-imbalance"} & {
        f.rule for f in lint(uneven, blockDim=8).findings
    } == {"core-imbalance"}


@pytest.mark.parametrize(
    ("rows", "is_spread"),
    [
        ("core < 1 ? 2 : 1", True),
        ("core < 1 ? 3 : 2", True),
        ("core == 7 ? 3 : 2", False),
        ("core < 1 ? 7 : 2", False),
        ("core < 5 ? 2 : 0", False),
    ],
)
def test_a_remainder_that_is_already_spread_is_a_note(lint, rows, is_spread):
    body = f"""int core = GetBlockIdx(), rows = {rows};
        for (int i = 0; i < rows * 16; i++) DataCopy(ub, xGm[(core * 128 + i) * 8192], 8192);"""
    (found,) = (f for f in lint(body, blockDim=8).findings if f.rule == "core-imbalance")
    assert ("already" in found.help) == is_spread
    assert found.severity == "note" or not is_spread


@pytest.mark.parametrize(
    "body",
    [
        # Single elements, each in a block of its own, stored back to back.
        "yGm.SetGlobalBuffer((__gm__ float *)y, 48);"
        "LocalTensor<float> s(TPosition::VECCALC, 0, 96);"
        "for (int i = 0; i < 4; i++) DataCopyPad(yGm[i * 12], s, {12, 4, 0, 0, 0});",
        # A first tile that happens to be a quarter of the next.
        "for (int n = 16; n <= 64; n *= 4) { DataCopyPad(ub, xGm[n * 4], {1, n * 4, 0, 0, 0}, {});"
        "Abs(ub, ub, n); }",
        # Padded rows, filled by a strided instruction.
        "Copy(ub, ub[4096], 64, 4, {1, 0, 9, 1}); DataCopyPad(yGm, ub, {4, 280, 0, 0, 0});",
    ],
)
def test_a_coincidence_of_sizes_is_not_a_wrong_unit(errors, body):
    assert errors(body) == []


def test_slice_entries_past_the_rank_are_not_read(errors):
    body = """SliceInfo info[K_MAX_DIM]; info[0] = {0, 47, 0, 3, 48};
        DataCopy(ub, xGm, info, info, 1);"""
    assert errors(body) == []


@pytest.mark.parametrize(
    ("struct", "expected"),
    [
        ("struct CacheTiling { uint32_t row, width; };", ["offset-overflow"]),
        ("struct CacheTiling { uint64_t row, width; };", []),
        ("struct ATiling { uint32_t row, width; }; struct BTiling { int64_t row, width; };", []),
        ("struct Other { uint32_t row, width; };", []),
    ],
)
def test_tiling_fields_take_their_width_from_the_struct_in_sight(errors, struct, expected):
    body = "DataCopy(ub, xGm[t.row * t.width], 64);"
    assert errors(body, struct, row=600_000, width=8192) == expected


REPEATED = """__global__ __vector__ void k(GM_ADDR x, GM_ADDR y) {{
    AscendC::GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float *)x + {start});
    out.SetGlobalBuffer((__gm__ float *)y);
    AscendC::LocalTensor<float> ub(AscendC::TPosition::VECCALC, 0, 256);
    AscendC::DataCopy(ub, {source}, 256);
    AscendC::Exp(ub, ub, 256);
    AscendC::DataCopy(out, ub, 256);
}}
int main() {{
    uint8_t *x, *y;
    aclrtMalloc((void **)&x, 8192, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void **)&y, {size}, ACL_MEM_MALLOC_HUGE_FIRST);
    k<<<8, nullptr, stream>>>({input}, y);
}}"""


@pytest.mark.parametrize(
    ("change", "severity"),
    [
        ({}, "warning"),
        ({"size": 8192}, "error"),
        ({"size": "Unknown()"}, "error"),
        ({"start": "AscendC::GetBlockIdx() * 256"}, "error"),
        ({"source": "out"}, "error"),
        ({"input": "y"}, "error"),
    ],
)
def test_an_overlap_is_a_warning_only_if_the_result_is_right(lint_files, change, severity):
    text = REPEATED.format(**{"start": 0, "source": "in", "size": 1024, "input": "x"} | change)
    findings = lint_files({"k.asc": text}).findings
    assert [f.severity for f in findings if f.rule == "core-overlap"] == [severity]
