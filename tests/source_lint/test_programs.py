"""The program that the reader makes of a kernel, and its price."""

import pytest

from cost_model.chips import find_chip
from cost_model.program import Copy, Loop, Sync, dump_program, nodes_of, value_of
from tests.marks import slow
from tests.source_lint.conftest import KERNEL
from tilewright.inputs import SourceFile
from tilewright.linter.source.plan import lint_source
from tilewright.reader.front.sources import Sources
from tilewright.reader.units import Project

CHIP = find_chip("910b2")
TILES = """TQue<TPosition::VECIN, 1> in;
    pipe.InitBuffer(in, 1, 16384);
    for (int i = 0; i < 1000; i++) {
        LocalTensor<float> tile = in.AllocTensor<float>();
        DataCopy(tile, xGm[(GetBlockIdx() * 1000 + i) * 4096], 4096);
        in.EnQue(tile);
        tile = in.DeQue<float>();
        Exp(ub, tile, 4096);
        in.FreeTensor(tile);
    }"""


def read(body, **values):
    project = Project(CHIP, Sources({"k.cpp": KERNEL.format(before="", body=body)}))
    (launch,) = (each for variants in project.launches("k.cpp", values) for each in variants)
    return launch.program


def test_skipped_iterations_are_a_loop_that_moves_the_gm_address():
    body = read(TILES, blockDim=1).body
    (loop,) = nodes_of(body, Loop)
    (looped,) = nodes_of(loop.body, Copy)
    starts = [copy.src.offset for copy in nodes_of(body, Copy) if copy is not looped]
    trips = range(loop.piece.total)
    starts += [value_of(looped.src.offset, {loop.piece.start: trip}) for trip in trips]
    assert sorted(starts) == [tile * 4096 for tile in range(1000)]
    assert (loop.position.line, looped.position.line) == (16, 18)


def test_the_groups_stand_for_all_cores_and_the_slots_for_all_sets():
    program = read(TILES.replace("in, 1,", "in, 2,"), blockDim=40)
    assert sum(group.cores for group in program.groups) == 40
    slots = [(slot.buffer.name, slot.address) for slot in program.slots]
    assert slots == [("buf", 0), ("in", 65536), ("in", 81920)]
    assert "DataCopy(count) ub.in, gm.x, count=4096  # k.cpp:18" in dump_program(program)


def test_queue_calls_name_their_buffer_and_their_pipes():
    calls = nodes_of(read(TILES, blockDim=1).body, Sync)[:4]
    assert [each.api.name for each in calls] == ["AllocTensor", "EnQue", "DeQue", "FreeTensor"]
    assert {(each.queue.name, each.pipes) for each in calls} == {("in", ("MTE2", "V"))}


@pytest.mark.parametrize(
    ("call", "pipes", "flag"),
    [
        ("SetFlag<HardEvent::V_MTE3>(EVENT_ID1)", ("V", "MTE3"), 1),
        ("AscendC::WaitFlag<AscendC::HardEvent::MTE2_S>(3)", ("MTE2", "S"), 3),
        ("PipeBarrier<PIPE_ALL>()", ("ALL",), None),
        ("CrossCoreSetFlag<2, PIPE_MTE3>(8)", ("MTE3",), 8),
        ("SyncAll()", (), None),
    ],
)
def test_flags_and_barriers_are_nodes(call, pipes, flag):
    (node,) = nodes_of(read(f"{call};").body, Sync)
    assert (node.api.name in call, node.pipes, node.flag) == (True, pipes, flag)


def test_what_is_unknown_is_a_symbol():
    program = read("DataCopy(ub, xGm[t.start], t.n);")
    assert "gm.x[unknown], count=unknown" in dump_program(program)


def test_the_least_saving_decides_between_a_warning_and_a_note():
    files = [SourceFile(path="k.cpp", text=KERNEL.format(before="", body=TILES))]

    def single_buffer(percent):
        findings = lint_source(CHIP, files, {"blockDim": 1}, percent).findings
        return next(each for each in findings if each.rule == "single-buffer")

    saving = single_buffer(5).saving_percent
    assert [single_buffer(saving + by).severity for by in (-1, 1)] == ["warning", "note"]


def test_a_barrier_needs_every_block_to_have_a_core(errors):
    assert errors("SyncAll();", blockDim=49) == ["too-many-cores"]
    assert errors("SyncAll();", blockDim=48) == errors("", blockDim=49) == []


@pytest.mark.parametrize("chip", ["910b2", slow("950pr"), slow("310p3")])
@pytest.mark.parametrize(
    "body",
    [
        "Add(ub[8192], ub, ub[4096], 4096); Abs(ub, ub, 64, -200000, {1, 1, 8, 8});",
        "for (int i = 0; i < 9; i++) DataCopy(yGm[i * 200], ub, 200);",
        "for (int64_t i = 0; i < 1ll << 62; i++) " * 5 + "DataCopy(ub, xGm[i], 8);",
        "for (int i = 0; i < 9; i++) DataCopy(ub, xGm[-1000 * i], {4095, 65535, 1, 1});",
    ],
    ids=["negative repeats", "no load", "huge loops", "huge copies"],
)
@pytest.mark.parametrize("blocks", [0, 2**62])
def test_an_odd_kernel_has_a_price(lint, body, chip, blocks):
    findings = lint(body, chip=chip, blockDim=blocks).findings
    assert all(0 <= (each.saving_percent or 0) <= 100 for each in findings)
