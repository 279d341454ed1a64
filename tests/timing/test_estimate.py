"""The time of a kernel that was read follows from its queues, flags and addresses."""

import json

import pytest

import tilewright
from cost_model import InputError
from cost_model.chips import find_chip
from cost_model.pricing import cold_code_us
from tests.inspection import operators
from tests.timing.kernels import COMPUTE_LINE, LOAD_LINE, case_of, estimate_of, source
from tilewright.reader import Project, Sources
from tilewright.timing import timed


def _busy_us(estimate):
    return {each.pipe: each.busy_us for each in estimate.pipes}


def _after_launch_us(estimate):
    return estimate.time_us - estimate.launch_us


def test_two_buffers_overlap_the_pipes_and_one_does_not():
    double, single = estimate_of(), estimate_of(BUFFERS=1)
    busy = _busy_us(single)
    assert _after_launch_us(single) > busy["mte2"] + busy["vector"]
    assert _after_launch_us(double) < 0.55 * _after_launch_us(single)
    assert single.terms.overlap.us > double.terms.overlap.us


def test_a_barrier_of_all_pipes_takes_the_overlap_away():
    stalled = estimate_of(COMPUTE="PipeBarrier<PIPE_ALL>(); Div(b, a, a, TILE);")
    assert stalled.time_us > 1.3 * estimate_of().time_us


def test_a_buffer_that_is_freed_early_overlaps_the_next_load():
    steps = "Adds(b, a, 1.0f, TILE); FREE PipeBarrier<PIPE_V>(); Div(b, b, b, TILE);"
    text = source(BUFFERS=1, COMPUTE=steps)
    late = case_of(text.replace("FREE", "")).estimate
    early = text.replace("in.FreeTensor(a);", "").replace("FREE", "in.FreeTensor(a);")
    assert case_of(early).estimate.time_us < 0.9 * late.time_us


def test_the_scalar_unit_waits_for_what_it_reads():
    reading = estimate_of(COMPUTE="Div(b, a, a, TILE); float first = b.GetValue(0);")
    assert reading.time_us > 1.3 * estimate_of().time_us


def test_the_vector_time_is_the_vendors_rate():
    chip = find_chip("910b2")
    cycles = 200 * (chip.costs.vector_call_cycles + 128 * 4)
    assert _busy_us(estimate_of())["vector"] == pytest.approx(cycles / chip.cycles_per_us, 0.01)


def test_the_time_grows_with_the_tensor_and_the_work_does_not():
    small, large = estimate_of(TRIPS=10**4), estimate_of(TRIPS=10**8)
    assert large.time_us == pytest.approx(10**4 * small.time_us, rel=0.02)
    assert len(large.all_bars) == len(small.all_bars) < 100


def test_more_blocks_than_cores_run_in_waves():
    one, two = (estimate_of(cores, TILE=64, TRIPS=500) for cores in (48, 49))
    assert _after_launch_us(two) > 1.8 * _after_launch_us(one)
    assert any("at the same time" in note for note in two.notes)


def test_addresses_decide_hits_and_conflicts():
    own, same = estimate_of(48), estimate_of(48, READ="i * TILE")
    assert (own.l2_hit_rate, own.terms.address_conflicts.us) == (0, 0)
    assert same.l2_hit_rate == pytest.approx(47 / 48)
    assert same.terms.address_conflicts.us > 0
    assert estimate_of(48, READ="first * TILE").l2_hit_rate == pytest.approx(199 / 200)


def test_the_pipes_and_the_lines_say_where_the_time_goes():
    estimate = estimate_of(48)
    for each in estimate.pipes:
        total_us = each.busy_us + each.memory_wait_us + each.waiting_us
        assert total_us == pytest.approx(_after_launch_us(estimate))
    assert estimate.bottleneck == "hbm"
    assert {each.pipe for each in estimate.pipes if each.memory_wait_us} == {"mte2", "mte3"}
    assert estimate.lines[0].line == LOAD_LINE
    assert (estimate.lines[0].path, estimate.lines[0].calls) == ("work.cpp", 200)
    assert estimate.floor_us < estimate.time_us
    end_us = max(bar.end_us for bar in estimate.timeline)
    assert end_us == pytest.approx(_after_launch_us(estimate), rel=0.01)


def test_the_slowest_core_is_named():
    text = source().replace("i < 200", "i < (GetBlockIdx() == 3 ? 200 : 100)")
    (core,) = case_of(text, 4).estimate.slowest_cores
    assert (core.number, core.bytes_over_mean) == (3, pytest.approx(1.6))


def test_a_call_with_no_price_is_listed_and_widens_the_interval():
    priced, guessed = (estimate_of(COMPUTE=f"{name}(b, a, TILE);") for name in ("Tanh", "Asinh"))
    assert not priced.unpriced
    (call,) = guessed.unpriced
    assert (call.call, call.line, call.us > 0) == ("Asinh", COMPUTE_LINE, True)
    low, high = (guessed.interval_us[end] / guessed.time_us for end in (0, 1))
    assert low < priced.interval_us[0] / priced.time_us
    assert high > 2 * priced.interval_us[1] / priced.time_us


def test_a_call_that_depends_on_data_lowers_the_interval():
    division = "Div(b, a, a, TILE);"
    always = estimate_of(COMPUTE=f"float first = a.GetValue(0); {division * 4}")
    maybe = estimate_of(COMPUTE=f"if (a.GetValue(0) > 0) {{ {division * 4} }}")
    assert maybe.time_us == pytest.approx(always.time_us, rel=0.01)
    assert maybe.interval_us[0] < 0.6 * always.interval_us[0]


@pytest.mark.parametrize(
    ("text", "cores", "reason"),
    [
        (source(), None, "`blockDim` is unknown"),
        (source(TRIPS="rounds"), 2, "`rounds`"),
        (source().replace("], 8192);", "], length);", 1), 2, f"work.cpp:{LOAD_LINE}: this Data"),
        (source(COMPUTE="Mystery(yGm, a);"), 2, "`Mystery` is not in the given files"),
        (
            source(COMPUTE="for (int j = 0; j < a.GetValue(0); ++j) { Abs(b, a, TILE); }"),
            2,
            "the number of iterations",
        ),
        (source() + source().replace("work", "other"), 2, "several kernels"),
    ],
    ids=["cores", "trips", "size", "call", "data", "kernels"],
)
def test_what_cannot_be_priced_has_a_reason(text, cores, reason):
    case = case_of(text, cores)
    assert case.estimate is None
    assert reason in case.reason


def test_a_refused_case_has_no_time():
    case = operators.report({"host": {"refused": "no"}})
    assert case.estimate is None
    assert "refused" in case.reason


def test_an_operator_pays_for_its_tiling_data_and_gains_from_a_warm_cache():
    cold, warm = (
        operators.report({**operators.clone(), "cache": cache}).estimate
        for cache in ("cold", "warm")
    )
    assert cold.launch_us > estimate_of(4).launch_us > 0
    assert (cold.l2_hit_rate, warm.l2_hit_rate) == (0, 1)
    assert warm.time_us < cold.time_us


def test_the_start_cost_grows_with_the_code_up_to_a_limit_and_with_the_cores():
    chip = find_chip("910b2")
    none, lean, usual, large, huge = (cold_code_us(chip, n, 48) for n in (0, 8, 16, 600, 6000))
    assert none == 0 < lean == pytest.approx(usual / 2)
    assert usual < large == huge
    assert cold_code_us(chip, 16, 1) < usual / 2


def test_a_kernel_that_does_nothing_takes_its_launch():
    estimate = case_of("__global__ __aicore__ void idle(GM_ADDR x) {}").estimate
    assert estimate.time_us == pytest.approx(estimate.launch_us)
    assert "NaN" not in json.dumps(estimate.model_dump())


def test_the_saving_of_a_second_buffer_is_that_of_the_changed_kernel():
    project = Project(find_chip("910b2"), Sources({"work.cpp": source(BUFFERS=1)}))
    ((launch,),) = project.launches("work.cpp", {"blockDim": 2})
    kernel, queues = timed(launch), {each.buffer.position for each in launch.allocations}
    saved_us = kernel.time_us - estimate_of().time_us
    assert kernel.saving_us(two_buffers_at=queues) == pytest.approx(saved_us, rel=0.01)


def test_a_named_workload_takes_its_shape_from_the_case():
    keys = {"files": operators.files(), "cases": [operators.clone()]}
    best = tilewright.inspect("910b2", workload="copy", **keys).cases[0].estimate.best
    assert (best.workload["shape"], best.workload["dtype"]) == ([4096], "float32")
    assert best.time_us == tilewright.recommend("910b2", best.workload).best.estimate.time_us
    with pytest.raises(InputError, match="workload"):
        tilewright.inspect("910b2", workload="cpy", **keys)


def test_the_command_shows_the_time_and_saves_a_trace(cli, tmp_path):
    (path := tmp_path / "work.cpp").write_text(source())
    trace = tmp_path / "trace.json"
    _, out, _ = cli("inspect", path, "--chip", "910b2", "--value", "blockDim=2", "--trace", trace)
    for words in ("predicted", "Pipes of the slowest core", f"work.cpp:{COMPUTE_LINE}"):
        assert words in out
    events = json.loads(trace.read_text())["traceEvents"]
    calls = [event for event in events if event["ph"] == "X"]
    assert {event["name"] for event in calls} == {"launch", "DataCopy", "Div", "further calls"}
    end_us = max(event["ts"] + event["dur"] for event in calls)
    assert end_us == pytest.approx(estimate_of().time_us, rel=0.01)
    threads = {event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert threads == {"scalar", "mte2", "vector", "mte3"}
