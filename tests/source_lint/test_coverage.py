"""What counts as evaluated, and how the rest is named."""

import pytest

LONG_LOOP = "for (int i = 0; i < 5000; i++) {{ {} }}"


def reasons(report):
    assert report.coverage.complete == (not report.coverage.gaps)
    return [gap.reason for gap in report.coverage.gaps]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("Abs(ub, ub, t.rows);", "this Abs depends on `rows`"),
        ("Tanh(ub[t.start], ub, 64);", "this Tanh depends on `start`"),
        ("Abs(ub, ub, (int)ub.GetValue(0));", "this Abs depends on what a tensor holds"),
        ("WaitFlag<HardEvent::V_S>(t.id);", "this WaitFlag depends on `id`"),
        ("DataCopy(ub, xGm, Rows());", "this DataCopy depends on the result of `Rows`"),
        ("DataCopy(ub, xGm[t.start], 8);", "this DataCopy depends on `start`"),
        ("if (t.on) { DataCopy(ub, xGm, 8); }", "whether this DataCopy runs depends on `on`"),
        ("SetVectorMask<float>(0, t.rows);", "this mask depends on `rows`"),
        ("Load(ub, xGm);", "`Load` is not in the given files, and is not modelled"),
        (
            "auto a = [](int) {}; auto b = [](int) {}; auto f = t.on ? a : b; f(1);",
            "this call depends on `on`, which function a pointer holds",
        ),
        ("if (x == y) { Abs(ub, ub, 8); }", "whether this Abs runs depends on"),
        (
            "TQue<TPosition::VECIN, 2> q; pipe.InitBuffer(q, 2, 64);"
            "auto a = q.AllocTensor<float>(); q.FreeTensor(a); auto b = q.AllocTensor<float>();"
            "if (a.GetPhyAddr() == b.GetPhyAddr()) { Abs(ub, ub, 8); }",
            "whether this Abs runs depends on",
        ),
        ("Other op; op.Process();", "what `Process` does depends on"),
        ("Fixpipe(yGm, ub, {t.rows, 16, 16, 16, false});", "this Fixpipe depends on"),
        ("InitOutput<float>(yGm, t.rows, 0);", "this InitOutput depends on `rows`"),
        ("DataCopy(ub, xGm, 8 +);", "this statement could not be parsed"),
        ("\n#ifdef EXTRA\nAbs(ub, ub, 8);\n#endif\n", "nothing defines `EXTRA`"),
    ],
)
def test_what_was_not_evaluated_is_named(lint, body, reason):
    [found] = reasons(lint(body))
    assert reason in found


@pytest.mark.parametrize(
    "body",
    [
        "Muls(ub, ub, 1 / sqrt(ub.GetValue(0)), 64);",
        "Duplicate(ub, t.fill, 64);",
        "DataCopy(ub, xGm[(int)ub.GetValue(0)], 8);",
        "if (ub.GetValue(0) > 0) { Abs(ub, ub, 8); }",
        "SetFlag<HardEvent::V_S>(static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::V_S)));",
        "uint64_t n; GatherMask(ub, ub, 1, false, 0, {1, 2, 8, 8}, n); Abs(ub, ub, n);",
        "\n#if __CCE_AICORE__ == 310 && EXTRA\nAbs(ub, ub, 8);\n#endif\n",
        '\n#ifdef EXTRA\nprintf("here");\n#endif\n',
    ],
)
def test_values_that_size_nothing_leave_it_complete(lint, body):
    assert reasons(lint(body)) == []


@pytest.mark.parametrize(
    ("hidden", "values", "counts"),
    [
        ("#if LOAD\n{}\n#endif", {}, (1, 0)),
        ("#ifndef LOAD\n#else\n{}\n#endif", {}, (1, 0)),
        ("#if LOAD\n{}\n#endif", {"LOAD": 1}, (1, 1)),
        ("#if LOAD\n{}\n#endif", {"LOAD": 0}, (0, 0)),
        ("#if LOAD\n{}\n#endif", {"tilingKey": 1}, (1, 0)),
    ],
)
def test_a_copy_behind_an_undefined_macro_is_seen(lint, hidden, values, counts):
    coverage = lint("\n" + hidden.format("DataCopy(ub, xGm, 8);") + "\n", **values).coverage
    assert (coverage.copies_seen, coverage.copies_checked) == counts
    assert coverage.missing_values == (("LOAD",) if counts == (1, 0) else ())


def test_full_width_punctuation_loses_one_statement(lint):
    report = lint("DataCopy(ub\uff0c xGm, 8)\uff1b DataCopy(ub, xGm, 8);")
    assert (report.coverage.copies_seen, report.coverage.copies_checked) == (2, 1)
    assert reasons(report) == ["this statement could not be parsed"]


def test_only_the_code_of_a_given_key_counts(lint):
    body = """if (TILING_KEY_IS(1)) { DataCopy(ub, xGm, 8); }
        else if (TILING_KEY_IS(2)) { DataCopy(ub, xGm, t.rows); }"""
    assert lint(body).coverage.summary == "checked 1 of 2 copies; give `rows` to check the rest"
    keyed = lint(body, tilingKey=1).coverage
    assert (keyed.summary, keyed.complete) == ("checked 1 of 1 copy", True)


def test_the_key_chooses_among_directives(lint):
    body = "\n#if TILING_KEY_VAR == 7\nDataCopy(ub, xGm, 8);\n#endif\n"
    assert [lint(body, tilingKey=key).coverage.copies_checked for key in (7, 8)] == [1, 0]


def test_a_size_that_changes_in_the_last_iteration_is_known(lint):
    step = "if (i == 4999) { n = 20000; } DataCopy(ub, xGm[i * 8], n);"
    report = lint("int n = 8;" + LONG_LOOP.format(step))
    assert reasons(report) == []
    assert "copy-out-of-bounds" in [finding.rule for finding in report.findings]


@pytest.mark.parametrize(("trips", "is_last_high"), [(5000, True), (5001, False)])
def test_a_ping_pong_flag_is_followed_through_a_long_loop(lint, trips, is_last_high):
    report = lint(
        f"""int high = 0;
        for (int i = 0; i < {trips}; i++) {{
            DataCopy(ub[high * 16376], xGm, i == {trips} - 1 ? 16 : 8);
            high = 1 - high;
        }}"""
    )
    assert reasons(report) == []
    assert any(finding.rule == "copy-out-of-bounds" for finding in report.findings) == is_last_high


def test_a_call_in_the_middle_of_a_long_loop_is_not_passed_over(lint):
    body = LONG_LOOP.replace("5000", "500000").format("if (i == 777) { Abs(ub, ub, 8); }")
    assert reasons(lint(body)) == ["only loop iterations that were skipped may make this call"]


def test_a_finding_has_the_calls_that_lead_to_it(lint):
    before = """void Load(LocalTensor<float> a, GlobalTensor<float> b, int n) { DataCopy(a, b, n); }
        void Tail(LocalTensor<float> a, GlobalTensor<float> b) { Load(a, b, 3); }"""
    [finding] = lint("Load(ub, xGm, 8);\nTail(ub, xGm);", before).findings
    steps = [(call.function, call.line) for call in finding.calls]
    assert steps == [("kernel", 5), ("Tail", 16), ("Load", 4)]


def test_the_address_of_an_element_stays_in_its_tensor(lint):
    body = "yGm.SetGlobalBuffer(&((__gm__ float *)y)[8]); DataCopy(yGm, ub, 8);"
    report = lint(body, **{"y:bytes": 32})
    assert "writes bytes 32 to 64 of `y`" in report.findings[0].message
