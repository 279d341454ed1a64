"""The findings that need a case."""

import pytest

import tilewright
from tests.inspection.operators import LIBRARY, SHARES, clone, faults, files, report, tensor
from tilewright.reader.evaluator import launches

BOUNDS, TAIL = "copy-out-of-bounds", "tail-dropped"
KEYED = f"if (TILING_KEY_IS(1)) {{ {SHARES} }}"
SCRATCH = f"{SHARES} Move<float>(GetUserWorkspace(workspace), x, GetBlockIdx() * 8, 8, buf);"


@pytest.mark.parametrize(
    ("inputs", "outputs", "expected"),
    [
        (4096, 4096, []),
        (4089, 4096, []),
        (4088, 4096, [("error", BOUNDS)]),
        (4096, 4089, [("warning", BOUNDS)]),
        (4096, 4088, [("error", BOUNDS)]),
        (4096, 4097, [("error", TAIL)]),
        (4096, 9000, [("warning", TAIL)]),
    ],
)
def test_the_true_size_is_the_bound(inputs, outputs, expected):
    case = clone() | {"inputs": [tensor(inputs)], "outputs": [tensor(outputs)]}
    assert faults(report(case)) == expected


@pytest.mark.parametrize(
    ("size", "fits"), [(LIBRARY + 128, True), (LIBRARY + 124, False), (128, False)]
)
def test_a_workspace_starts_with_the_librarys_part(size, fits):
    found = report(clone(workspace=size), SCRATCH)
    assert faults(found) == ([] if fits else [("error", BOUNDS)])
    assert found.tensors[-1].library_bytes == min(size, LIBRARY)


@pytest.mark.parametrize(
    ("count", "use", "expected"),
    [
        (8, "part.SetValue(0, 1);", []),
        (9, "", []),
        (9, "part.SetValue(0, 1);", [("warning", BOUNDS)]),
    ],
)
def test_a_tensor_that_is_declared_past_the_workspace(count, use, expected):
    body = f"""{SHARES} GlobalTensor<float> part;
        part.SetGlobalBuffer((__gm__ float *)GetUserWorkspace(workspace), {count}); {use}"""
    assert faults(report(clone(workspace=LIBRARY + 32), body)) == expected


def test_an_overrun_on_one_middle_core():
    body = "Move<float>(y, x, t.at[GetBlockIdx()], 8, buf);"
    starts = [8 * core for core in range(48)]
    starts[29] = 4096
    assert ("error", BOUNDS) in faults(report(clone(48 * 8, block_dim=48, at=starts), body))


def test_a_hole_on_every_core():
    body = "Move<float>(y, x, GetBlockIdx() * t.share, t.share - 8, buf);"
    (finding,) = (f for f in report(clone(), body).findings if f.severity == "error")
    assert finding.message == "128 of the 16384 B of `y` are never written, starting at byte 4064"


@pytest.mark.parametrize(
    ("start", "count", "elements"),
    [
        ("core / 3 * 40 + core % 3 * 16", "core % 3 == 2 ? 8 : 16", 640),
        ("core * 8 + (core > 20) * 8", "core == 20 ? 16 : 8", 392),
    ],
)
def test_cores_that_differ_from_both_neighbours_that_were_run(monkeypatch, start, count, elements):
    monkeypatch.setattr(launches, "LAUNCH_STEPS", 60_000)
    body = f"""int core = GetBlockIdx(), slow = 1;
        for (int i = 0; i < 100; i++) slow = slow * 3 % 7;
        for (int i = 0; i < 100; i++) slow = slow * 3 % 7;
        Move<float>(y, x, {start}, {count}, buf);"""
    found = report(clone(elements, block_dim=48), body)
    assert faults(found) == []
    assert found.tensors[1].written_bytes == 4 * elements


@pytest.mark.parametrize(("loaded", "severity"), [("at", "warning"), ("core * 64", "error")])
def test_a_last_tile_that_is_rolled_back_in_its_input(loaded, severity):
    body = f"""int core = GetBlockIdx(), at = core < 3 ? core * 64 : 176;
        GlobalTensor<float> from, to; LocalTensor<float> ub = buf.Get<float>();
        from.SetGlobalBuffer((__gm__ float *)x); to.SetGlobalBuffer((__gm__ float *)y);
        DataCopy(ub, from[{loaded}], 64); PipeBarrier<PIPE_ALL>(); DataCopy(to[at], ub, 64);"""
    case = clone(256) | {"inputs": [tensor(240 if loaded == "at" else 256)]}
    assert (severity, "core-overlap") in faults(report(case, body))


def test_too_few_bytes_from_more_cores_than_are_run():
    found = report(clone(2001 * 1024, block_dim=2000))
    (finding,) = (f for f in found.findings if f.severity == "error")
    assert finding.message.startswith("at least 4096 of the 8196096 B of `y`")


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ('Input("x"); Output("y");', [("error", TAIL)]),
        ('Input("x"); Output("x");', []),
        ('Input("x"); Output("y").InitValue(0);', []),
    ],
)
def test_the_opdef_says_which_outputs_need_no_filling(definition, expected):
    assert faults(report(clone(block_dim=3), definition=definition)) == expected


def test_an_output_that_is_never_written():
    assert faults(report(clone(), "")) == [("error", TAIL)]
    assert faults(report(clone(), SHARES.replace("(y, x", "(x, x"))) == []
    assert faults(report(clone(), "Unknown(y);")) == []
    two = clone() | {"outputs": [tensor(4096), tensor(8)]}
    assert faults(report(two, parameters="x y mean")) == [("warning", TAIL)]
    in_place = report(two, SHARES.replace("(y, x", "(x, x"), "x y mean")
    assert [each.message for each in in_place.findings if each.rule == TAIL] == [
        "no core writes any of the 32 B of `mean`"
    ]
    (both,) = (each for each in report(two, "", "x y mean").findings if each.rule == TAIL)
    assert both.message == "no core writes any of the 16384 B of `y`, or the 32 B of `mean`"


@pytest.mark.parametrize(
    ("body", "case", "is_unhandled"),
    [
        (KEYED, clone(key=1), False),
        (KEYED, clone(key=2), True),
        (f"{KEYED} else {{ {SHARES} }}", clone(key=2), False),
        (KEYED.replace("(1)", "(FROM_A_HEADER)"), clone(key=2), False),
        (KEYED, clone(0, key=2), False),
        (KEYED.replace("TILING_KEY_IS(1)", "TILING_KEY_VAR == 1"), clone(key=1), False),
    ],
)
def test_tiling_key_unhandled(body, case, is_unhandled):
    assert faults(report(case, body)) == [("error", "tiling-key-unhandled")] * is_unhandled


@pytest.mark.parametrize(
    ("case", "warns"),
    [
        (clone(schedule_mode=0), True),
        (clone(schedule_mode=1), False),
        (clone(), False),
        (clone(1024, block_dim=1, schedule_mode=0), False),
    ],
)
def test_barrier_unscheduled(case, warns):
    found = report(case, f"{SHARES} SyncAll();")
    assert faults(found) == [("warning", "barrier-unscheduled")] * warns


def test_a_host_fault_has_its_line_and_a_refusal_is_no_fault():
    fault = {"fault": "The tiling function divided by zero.", "path": "op_host/t.cpp", "line": 7}
    found = report(clone() | {"host": fault})
    assert [(f.rule, f.path, f.line) for f in found.findings] == [
        ("host-fault", "op_host/t.cpp", 7)
    ]
    refused = report(clone() | {"host": {"refused": "rank 9"}})
    assert (refused.findings, refused.coverage.complete, refused.is_unchecked) == ((), False, False)
    assert (found.coverage.complete, found.is_unchecked) == (False, True)


@pytest.mark.parametrize(
    ("case", "severity"),
    [
        (clone(block_dim=0), "error"),
        (clone(0, block_dim=0), "warning"),
        (clone(block_dim=2**16), "error"),
    ],
)
def test_a_launch_that_cannot_start(case, severity):
    assert faults(report(case)) == [(severity, "host-fault")]


@pytest.mark.parametrize(
    ("body", "decided", "approximate"),
    [
        (SHARES, {"share": 2048}, "tiling_data.share"),
        (SHARES.replace("t.share", "t.a[0].n"), {"a": [{"n": 2048}]}, "tiling_data.a"),
        (SHARES, {"block_dim": 5}, "block_dim"),
        (SHARES, {"block_dim": 0}, "block_dim"),
        (SCRATCH, {}, "workspace_bytes"),
        (KEYED, {"key": 2}, "tiling_key"),
    ],
)
def test_no_error_depends_on_an_approximate_value(body, decided, approximate):
    def errors(*marked):
        found = report(clone(other=1, approximate=marked, **decided), body)
        return {f.rule for f in found.findings if f.severity == "error"}

    assert errors() == errors("tiling_data.other") != set()
    assert errors(approximate) == set()


@pytest.mark.parametrize(
    ("types", "severity"),
    [
        ("{ge::DT_FLOAT16}", "warning"),
        ("{ge::DT_FLOAT16, ge::DT_FLOAT}", "error"),
        ("all", "error"),
    ],
)
def test_a_type_that_the_opdef_refuses_gives_no_error(types, severity):
    found = report(clone(key=2), KEYED, definition=f'Input("x").DataType({types}); Output("y");')
    assert faults(found) == [(severity, "tiling-key-unhandled")]


def test_an_approximate_fault_is_a_note():
    found = report(clone() | {"host": {"fault": "It crashed.", "approximate": True}})
    assert [(f.rule, f.severity) for f in found.findings] == [("host-fault", "note")]


@pytest.mark.parametrize(("key", "expected"), [(0, []), (1, [("error", "tiling-key-unhandled")])])
def test_template_arguments_for_which_the_kernel_does_nothing(key, expected):
    (source,) = files(f"if (!WIDE) {{ pipe.InitBuffer(buf, 4096); {SHARES} }}")
    declared = "ASCENDC_TPL_ARGS_DECL(Move, ASCENDC_TPL_BOOL_DECL(WIDE, 0, 1));"
    text = source["text"].replace('extern "C"', f"{declared} template <bool WIDE>")
    source["text"] = text.replace("pipe.InitBuffer(buf, 32768);", "")
    (found,) = tilewright.inspect("910b2", files=[source], cases=[clone(key=key)]).cases
    assert faults(found) == expected
