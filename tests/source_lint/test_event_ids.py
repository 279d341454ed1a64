"""The buffers of queues take event IDs, and there are only a few of those."""

import pytest

HELPERS = """template <class Q> __aicore__ inline void Use(Q &queue, int trips) {
    for (int i = 0; i < trips; ++i) { auto u = queue.template AllocTensor<float>();
        queue.EnQue(u); u = queue.template DeQue<float>(); queue.FreeTensor(u); } }"""


@pytest.fixture
def found(lint):
    """The findings for two VECIN queues `p` and `q`, and a VECOUT queue `out`."""

    def run(body, p=5, q=4, depth=1, **options):
        start = f"""TQue<TPosition::VECIN, {depth}> p, q; TQue<TPosition::VECOUT, 1> out;
            pipe.InitBuffer(p, {p}, 32); pipe.InitBuffer(q, {q}, 32);
            pipe.InitBuffer(out, 8, 32);"""
        findings = lint(start + body, HELPERS, blockDim=1, **options).findings
        return [each for each in findings if each.rule == "queue-misuse"]

    return run


@pytest.fixture
def severities(found):
    return lambda *arguments, **options: [each.severity for each in found(*arguments, **options)]


@pytest.mark.parametrize("trips", [6, 100_000])
def test_nine_freed_buffers_of_one_position_are_too_many(found, trips):
    body = f"Use(p, {trips}); Use(q, {trips});"
    (finding,) = found(body)
    assert finding.severity == "warning"
    assert "9 buffers (p 5 + q 4), but V_MTE2 has only 8 event IDs" in finding.message
    assert found(body, p=4) == []


def test_buffers_that_are_used_only_once_hold_their_ids(severities):
    assert severities("Use(p, 5); Use(q, 4);") == ["warning"]


def test_the_iterations_that_were_skipped_use_buffers_too(severities):
    assert severities("Use(p, 100000);", p=11) == ["warning"]


def test_each_position_has_its_own_ids(severities):
    assert severities("Use(p, 20); Use(q, 20); Use(out, 20);", p=4) == []


def test_the_limit_is_that_of_the_chip(severities):
    assert severities("Use(p, 9);", chip="910a") == ["warning"]
    assert severities("Use(p, 9);", chip="310p3") == []


@pytest.mark.parametrize(
    "body",
    [
        "Use(p, 5); Use(q, 3);",
        "auto kept = p.AllocTensor<float>(); Use(p, 9); Use(q, 9);",
        "Use(p, t.n); Use(q, t.n);",
        "for (int k = 0; k < 100000; ++k) { Use(p, 1); Use(q, 1); p.FreeAllEvent(); }",
    ],
    ids=["one is never used", "one is never freed", "unknown trips", "released in a loop"],
)
def test_ids_that_are_not_seen_to_run_out_are_no_warning(severities, body):
    assert set(severities(body)) <= {"note"}


def test_ids_that_would_run_out_with_more_tiles_are_a_note(severities):
    assert severities("Use(p, 5); Use(q, 3);") == ["note"]


@pytest.mark.parametrize(
    "body",
    [
        "Use(p, 9);",
        "Use(p, 9); p.FreeAllEvent(); Use(q, 9);",
        "Use(p, 9); pipe.Reset(); pipe.InitBuffer(q, 4, 32); Use(q, 9);",
        "Use(p, 9); pipe.Destroy(); TPipe next; next.InitBuffer(q, 4, 32); Use(q, 9);",
        "if (t.n) Use(p, 9); else Use(q, 9);",
        "if (xGm.GetValue(0) > 0) Use(p, 9); else Use(q, 9); Use(out, 1);",
    ],
    ids=["unused", "FreeAllEvent", "Reset", "Destroy", "a value", "data"],
)
def test_queues_that_are_not_in_use_together_do_not_add_up(severities, body):
    assert severities(body) == []


def test_each_tensor_in_a_queue_takes_an_id(found):
    body = "for (int i = 0; i < 9; ++i) p.EnQue(p.AllocTensor<float>());"
    (finding,) = (each for each in found(body, p=9, depth=9) if "event IDs" in each.message)
    assert "MTE2_V has only 8 event IDs" in finding.message


def test_a_queue_of_depth_0_takes_its_ids_at_once(severities):
    body = """LocalTensor<float> u; p.AllocTensor<float>(u); p.EnQue(u); p.DeQue<float>(u);
        p.FreeTensor(u);"""
    assert set(severities(body, p=9, depth=0)) == {"warning"}
    assert severities(body, p=8, depth=0) == []


def test_the_queues_of_a_950_take_mutexes(severities):
    assert severities("Use(p, 99); Use(q, 99);", p=16, chip="950pr") == []
    assert severities("Use(p, 99); Use(q, 99);", p=17, chip="950pr") == ["warning"]


def test_a_pipe_has_at_most_64_buffers(severities):
    assert severities("", p=51) == []
    assert severities("", p=52) == ["error"]


@pytest.mark.parametrize(("others", "is_advised"), [(6, True), (7, False)])
def test_a_second_buffer_is_advised_only_if_it_gets_an_id(lint, others, is_advised):
    body = f"""TQue<TPosition::VECIN, 1> p, q; pipe.InitBuffer(p, {others}, 32);
        pipe.InitBuffer(q, 1, 32768); Use(p, 9);
        for (int i = 0; i < 64; ++i) {{ auto u = q.AllocTensor<float>();
        DataCopy(u, xGm[i * 8192], 8192); q.EnQue(u); u = q.DeQue<float>();
        Exp(ub, u, 8192); q.FreeTensor(u); }}"""
    rules = [each.rule for each in lint(body, HELPERS, blockDim=1).findings]
    assert ("single-buffer" in rules) == is_advised
