"""A cube group hands each tile to a vector group, through GM and cross-core flags."""

import pytest

from cost_model.chips import find_chip
from cost_model.isa import apis, instruction
from cost_model.passes import finished
from cost_model.pricing.replay import Duration, HangError, replayed
from cost_model.program import (
    Block,
    Buffer,
    Compute,
    Copy,
    CoreGroup,
    Operand,
    Place,
    Program,
    Slot,
    Sync,
    loop,
    rewritten,
)
from cost_model.program.dump import dump_program
from cost_model.program.verifier import faults_in
from tilewright.emitter.kernel import kernel_text

CHIP = find_chip("910b2")
TILE, TILES = 256, 5
READY, TAKEN = 0, 1
X = Buffer("x", "input", "float16", 2 * TILE * TILES, memory="gm")
SHARED = Buffer("shared", "temporary", "float16", 2 * TILE, memory="gm")
STAGED = Buffer("staged", "input", "float16", 2 * TILE, memory="l1")
TILE_IN_UB = Buffer("tile", "input", "float16", 2 * TILE)


class ByPipe:
    barrier_us = 0.0

    def of(self, call, _values):
        pipe = call.api.pipe if isinstance(call, Compute) else call.pipe
        return Duration({"MTE2": 1.0, "MTE3": 2.0, "V": 10.0}[pipe])


def _sync(name, flag, *pipes):
    return Sync(instruction(CHIP, name), pipes, flag)


def _fence(*pipes):
    return _sync("SetFlag", 0, *pipes), _sync("WaitFlag", 0, *pipes)


def _copy(dst, src, offset=0):
    return Copy(apis.COUNT, Place.of(dst), Place.of(src).at(offset), {"count": TILE}, TILE)


def _cube_tile(tile):
    return (
        _copy(STAGED, X, tile * TILE),
        *_fence("MTE2", "MTE3"),
        _copy(SHARED, STAGED),
        _sync("CrossCoreSetFlag", READY, "MTE3"),
        _sync("CrossCoreWaitFlag", TAKEN),
    )


def _vector_tile(_):
    tile = Operand(Place.of(TILE_IN_UB))
    return (
        _sync("CrossCoreWaitFlag", READY),
        _copy(TILE_IN_UB, SHARED),
        _sync("CrossCoreSetFlag", TAKEN, "MTE2"),
        *_fence("MTE2", "V"),
        Compute(instruction(CHIP, "Exp"), (tile, tile), count=TILE),
        *_fence("V", "MTE2"),
    )


def _program(tiles=TILES):
    def group(kind, cores, body):
        return CoreGroup(kind, cores, loop("i", tiles, lambda i: (Block(body(i), is_round=True),)))

    groups = (group("cube", 1, _cube_tile), group("vector", 2, _vector_tile))
    buffers = (STAGED, TILE_IN_UB)
    slots = (Slot(TILE_IN_UB, 0, 0), Slot(STAGED, 0, 0))
    return finished(CHIP, Program(groups, buffers, (X, SHARED), slots))


def _without(program, name, flag):
    def change(node):
        is_it = isinstance(node, Sync) and (node.api.name, node.flag) == (name, flag)
        return () if is_it else (node,)

    return program.with_bodies(lambda group: rewritten(group.body, change))


def test_it_is_verified_with_its_flags_paired_across_the_groups():
    assert not list(faults_in(_program(), is_final=True))
    (fault,) = faults_in(_without(_program(), "CrossCoreWaitFlag", TAKEN))
    assert fault == "cross-core flag 1 is set +1 times more than waited for"


def test_its_dump_has_each_group_with_its_flags():
    cube, vector = dump_program(_program()).split("on 1 cube cores:")[1].split("on 2 vector cores:")
    assert "CrossCoreSetFlag MTE3, id=0" in cube
    assert "CrossCoreWaitFlag id=0" in vector


@pytest.mark.parametrize("tiles", [TILES, 10**9])
def test_its_replay_makes_each_group_wait_for_the_other(tiles):
    """The vector core needs 11 us for each tile, and gets its first after 3 us."""
    cube, vector = replayed(_program(tiles), ByPipe())
    assert vector.time_us == pytest.approx(3 + 11 * tiles)
    assert cube.time_us == pytest.approx(vector.time_us - 10)
    assert (cube.rounds, vector.rounds, vector.busy_us["V"]) == (tiles, tiles, 10 * tiles)
    assert [span.start_us for span in cube.spans if span.pipe == "MTE2"][:3] == [0, 4, 15]


def test_a_flag_that_is_never_set_ends_the_replay():
    with pytest.raises(HangError, match="cross-core"):
        replayed(_without(_program(), "CrossCoreSetFlag", READY), ByPipe())
    with pytest.raises(HangError, match="MTE2_MTE3 0"):
        replayed(_without(_program(), "SetFlag", 0), ByPipe())


def test_it_is_printed_as_a_mixed_kernel():
    text = kernel_text(CHIP, _program())
    assert (text.qualifiers, text.constants) == ("__global__ __mix__(1, 2)", {"CORES": 1})
    shared, groups = "\n".join(text.body).split("if ASCEND_IS_AIC {")
    cube, vector = groups.split("if ASCEND_IS_AIV {")
    assert "stagedLocal(TPosition::A1, 0, 256);" in shared
    assert "AscendC::DataCopy(stagedLocal, xGm[i * 256], 256);" in cube
    assert "AscendC::CrossCoreSetFlag<2, PIPE_MTE3>(0);" in cube
    assert "AscendC::CrossCoreWaitFlag(0);" in vector
    assert "AscendC::Exp(tileLocal, tileLocal, 256);" in vector
