"""`optimize` from end to end: on kernel source with no host, and on the example operator."""

import json
from pathlib import Path

import pytest

import tilewright
from tilewright.cases import Case
from tilewright.host.compiler import Compiler
from tilewright.optimizer.probes import smaller_call

KERNEL = Path(__file__).with_name("twice.cpp").read_text()
COMMAND = ("optimize", "twice.cpp", "--chip", "910b2", "--value", "blockDim=8")


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("twice.cpp").write_text(KERNEL)
    return Path("twice.cpp")


def optimized(kernel, **options):
    return tilewright.optimize("910b2", kernel, values={"blockDim": 8}, **options)


def pair(length, dtype="float16", **keys):
    return {"inputs": [{"shape": [length], "dtype": dtype}] * 2, **keys}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_each_kind_of_infeasible_trial(kernel):
    edit(kernel, "#define", 'static_assert(TILE_LENGTH != 8192, "no");\n#define')
    reply = optimized(kernel, vary={"TILE_LENGTH": [4096, 6144, 8192, 65536]})
    reasons = {each.settings["TILE_LENGTH"]: each.infeasible for each in reply.trials}
    assert "different work" in reasons[6144] or "tail-dropped" in reasons[6144]
    assert "static_assert at twice.cpp:5" in reasons[8192]
    assert "buffer-overflow" in reasons[65536]
    assert (reply.best.settings, kernel.read_text().count("256U")) == ({"TILE_LENGTH": 4096}, 1)
    assert reply.best.time_us < reply.current.time_us / 2


def test_reserved_ub_is_left_alone(kernel):
    edit(kernel, "1024 * 1024", "3 * 1024 * 1024")
    assert "are usable" in optimized(kernel, vary="TILE_LENGTH=24576").trials[1].infeasible


def test_an_operator_with_nothing_to_vary(kernel):
    kernel.write_text(KERNEL.replace("TILE_LENGTH", "ALIGN").replace("BUFFER_NUM", "TWO"))
    reply = optimized(kernel)
    assert (reply.diff, reply.varied, "--vary" in reply.notes[0]) == ("", {}, True)


def test_doing_less_is_no_gain(kernel):
    reply = optimized(kernel, vary={"TOTAL_LENGTH": "65536"})
    assert (reply.diff, reply.best) == ("", reply.current)
    assert "different work" in reply.trials[1].infeasible


def test_a_trial_that_cannot_be_checked_in_full_is_infeasible(kernel):
    edit(kernel, "Add(b, a, a, TILE_LENGTH);", "Add(b, a, a, TILE_LENGTH > 256 ? Unknown() : 256);")
    assert "less of the kernel" in optimized(kernel, vary=["TILE_LENGTH=4096"]).trials[1].infeasible


def test_only_apply_changes_a_file_and_only_its_number(kernel, cli):
    old = ("// 分块\n" + KERNEL).replace("\n", "\r\n").encode("gbk").rstrip()
    kernel.write_bytes(old)
    flags = ("--vary", "TILE_LENGTH=4096", "--study", "study.log")
    status, out, err = cli(*COMMAND, *flags, "--out", "a.diff")
    assert (status, kernel.read_bytes()) == (0, old)
    assert "+constexpr uint32_t TILE_LENGTH = 4096U;" in out
    assert "trial 2 of 2: TILE_LENGTH=4096" in err
    assert "Wrote the diff to a.diff." in out
    assert "b.diff is empty" in cli(*COMMAND, "--vary", "TILE_LENGTH=256", "--out", "b.diff")[1]
    status, out, err = cli(*COMMAND, *flags, "--apply", "--format", "json")
    assert (json.loads(out)["resumed_trials"], err) == (2, "")
    assert json.loads(out)["diff"].encode() == Path("a.diff").read_bytes()
    assert kernel.read_bytes() == old.replace(b"256U", b"4096U")
    assert "has no trials" in cli(*COMMAND, *flags)[1]


def test_an_error_is_mended_or_fails_the_run(kernel, cli):
    edit(kernel, "256U", "65536U")
    assert optimized(kernel, vary=["TILE_LENGTH=4096"]).best.settings == {"TILE_LENGTH": 4096}
    status, out, _ = cli(*COMMAND, "--vary", "BUFFER_NUM=1")
    assert (status, "buffer-overflow" in out) == (1, True)


@pytest.mark.slow
def test_the_example_ends_near_our_best_tiling(example, cli, monkeypatch):
    compiled = []
    run = Compiler.run
    monkeypatch.setattr(
        Compiler, "run", lambda self, words, at: compiled.append(words) or run(self, words, at)
    )
    edit(example / "tilewright-ranges.yaml", "evaluations: 24", "evaluations: 2\nshapes: 20")
    flags = (
        "--chip",
        "910b2",
        "--run-host",
        "--shape",
        "8192,8192:half",
        "--shape",
        "8192,8192:half",
    )
    reply = json.loads(
        cli("optimize", example, *flags, "--trials", 6, "--apply", "--format", "json")[1]
    )
    assert set(reply["varied"]) == {"MAX_CORES", "TILE_BYTES", "BUFFER_NUM"}
    assert (len(reply["trials"]), reply["ranges_checked"]) == (6, True)
    assert sum("op_host/scaled_add.cpp" in words for words in compiled) <= 4, "not once a trial"

    workload = {"op": "fused", "formula": "x + 0.5 * y", "shape": [8192, 8192], "dtype": "half"}
    ours = tilewright.recommend("910b2", workload, fixed={"l2_bypass": False}).best
    assert reply["best"]["time_us"] < 1.12 * ours.estimate.time_us < reply["current"]["time_us"] / 3
    status, out, _ = cli("inspect", example, *flags, "--format", "json")
    [case] = json.loads(out)["cases"]
    assert (status, case["estimate"]["time_us"]) == (0, reply["best"]["time_us"])


@pytest.mark.parametrize("has_ranges", [True, False])
def test_the_winner_must_hold_for_other_calls(example, has_ranges):
    """With the tile in elements, float32 needs twice the UB that the one case does."""
    edit(example / "op_kernel/scaled_add.cpp", "= tiling.tileLength", "= TILE")
    edit(example / "op_kernel/scaled_add.cpp", "#define", "#define TILE 512\n#define")
    edit(example / "tilewright-ranges.yaml", "length: 0..100000000", "length: [4096]")
    if not has_ranges:
        (example / "tilewright-ranges.yaml").unlink()
    vary = {"TILE": [4096, 24576]}
    reply = tilewright.optimize("910b2", example, cases=[pair(2**22)], vary=vary, run_host=True)
    assert (reply.best.settings, reply.ranges_checked) == ({"TILE": 4096}, has_ranges)
    [rejected] = [each.infeasible for each in reply.trials if each.infeasible]
    assert "float32" in rejected
    assert "buffer-overflow" in rejected


def test_the_winner_must_hold_under_other_tiling_keys(example):
    """Short calls get a key whose code has less room for tiles."""
    (example / "tilewright-ranges.yaml").unlink()
    host, kernel = example / "op_host/scaled_add.cpp", example / "op_kernel/scaled_add.cpp"
    edit(
        host,
        "    return context->",
        "    context->SetTilingKey(length < 100);\n    return context->",
    )
    edit(kernel, "= tiling.tileLength", "= TILE")
    edit(kernel, "#define", "#define TILE 512\n#define")
    scratch = (
        "TBuf<TPosition::VECCALC> buf; if (TILING_KEY_IS(1)) { pipe.InitBuffer(buf, 160000); }"
    )
    edit(kernel, "    op.Process();", f"{scratch} else if (TILING_KEY_IS(0)) {{}} op.Process();")
    reply = tilewright.optimize(
        "910b2", example, cases=[pair(2**22)], vary="TILE=8192", run_host=True
    )
    assert (reply.diff, "float16[64]" in reply.trials[1].infeasible) == ("", True)


@pytest.mark.parametrize("is_valid", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_smaller_call_that_gets_slower_is_named_if_it_is_valid(example, is_valid):
    """Each core fills its whole tile many times before it starts."""
    (example / "tilewright-ranges.yaml").unlink()
    kernel = example / "op_kernel/scaled_add.cpp"
    fill = "for (int i = 0; i < 1000; ++i) { Duplicate(buf.Get<half>(), (half)0, TILE); }"
    scratch = "TBuf<TPosition::VECCALC> buf; pipe.InitBuffer(buf, 2 * TILE);"
    if not is_valid:
        scratch += " if (tilingData.length < 200000) WaitFlag<HardEvent::S_V>(0);"
    edit(kernel, "= tiling.tileLength", "= TILE")
    edit(kernel, "#define", "#define TILE 512\n#define")
    edit(kernel, "    op.Process();", f"{scratch} {fill} PipeBarrier<PIPE_ALL>(); op.Process();")
    reply = tilewright.optimize(
        "910b2", example, cases=[pair(2**20)], vary="TILE=8192", run_host=True
    )
    assert reply.diff
    is_named = any(each.startswith("A smaller call, float16[131072]") for each in reply.warnings)
    assert is_named == is_valid


def test_a_smaller_call_is_from_the_ranges_file_if_there_is_one():
    cases = [Case(**pair(8000))]
    shapes = [pair(0), pair(10), pair(900), pair(1000, "float32"), pair(9000)]
    assert smaller_call(cases, [Case(**each) for each in shapes]) == Case(**pair(900))
    assert smaller_call(cases, [Case(**pair(9000))]) is None
    assert smaller_call(cases, None) == Case(**pair(1000))


@pytest.mark.slow
def test_weights_refusals_and_a_constant_that_the_compiler_must_know(example):
    (example / "tilewright-ranges.yaml").unlink()
    edit(
        example / "op_host/scaled_add.cpp",
        "constexpr uint32_t QUEUES",
        "char a[MAX_CORES];\nconst int QUEUES",
    )
    cases = [pair(2**20), pair(512, weight=2), pair(0)]
    reply = tilewright.optimize("910b2", example, cases=cases, vary="MAX_CORES=16", run_host=True)
    large, small, refused = reply.cases
    assert reply.best.settings == {"MAX_CORES": 16}
    assert reply.best.time_us == pytest.approx(large.best_us + 2 * small.best_us)
    assert refused.best_us is None
    assert any("Case 3" in each and "is not counted" in each for each in reply.warnings)


def test_a_case_that_gets_slower_is_named(kernel):
    edit(
        kernel,
        "constexpr uint32_t share = TOTAL_LENGTH / 8;",
        "GET_TILING_DATA(t, tiling);\nconst uint32_t share = t.share;",
    )
    edit(kernel, "GM_ADDR y)", "GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)")

    def case(share):
        x = {"shape": [8 * share], "dtype": "half"}
        host = {"tiling_key": 0, "block_dim": 8, "workspace_bytes": 0}
        return {"inputs": [x], "outputs": [x], "host": host | {"tiling_data": {"share": share}}}

    fill = "for (int i = 0; i < 200; ++i) Duplicate(buf.Get<half>(), (half)0, TILE_LENGTH);"
    scratch = "TBuf<TPosition::VECCALC> buf; pipe.InitBuffer(buf, 2 * TILE_LENGTH);"
    edit(kernel, "GlobalTensor<half> xGm", f"{scratch} {fill} GlobalTensor<half> xGm")
    edit(kernel, "256U", "2048U")
    reply = tilewright.optimize(
        "910b2", kernel, cases=[case(2**22), case(16384)], vary={"TILE_LENGTH": 16384}
    )
    assert reply.cases[0].gain_percent > 0 > reply.cases[1].gain_percent
    assert any(each.startswith("Case 2") and "slower" in each for each in reply.warnings)


def test_the_host_is_not_run_unless_asked(example):
    (example / "tilewright-ranges.yaml").unlink()
    saved = tilewright.inspect("910b2", example, cases=[pair(65536)], run_host=True).cases
    with pytest.raises(tilewright.InputError, match="BUFFER_NUM is a constant of the host"):
        tilewright.optimize("910b2", example, cases=saved, vary=["BUFFER_NUM=2"])
