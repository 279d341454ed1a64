"""The verifier can fail: each kind of fault, planted in a good program, is named."""

from dataclasses import replace

import pytest

from cost_model.passes import finished
from cost_model.program import Compute, Let, Sync, rewritten
from cost_model.program.verifier import faults_in
from cost_model.search import with_arguments
from tests.emitter.cases import Case
from tests.emitter.checks import Generated

SOFTMAX = Case(
    "910b2",
    {"op": "softmax", "dtype": "float32", "shape": [37, 100]},
    {"tile": [4, 100], "cores": 2, "buffers": 2},
)


@pytest.fixture(scope="module")
def prepared():
    kernel = Generated(SOFTMAX)
    return kernel.chip, with_arguments(kernel.workload, kernel.program)


def _changed(name, change):
    """Changes each call of that name."""
    return lambda node: (change(node),) if _is(node, Compute, name) else (node,)


def _is(node, kind, name):
    return isinstance(node, kind) and node.api.name == name


def _first_operand(**keys):
    def change(call):
        first, *others = call.operands
        own = {key: value(first) for key, value in keys.items()}
        return replace(call, operands=(first._replace(**own), *others))

    return change


FAULTS = {
    "times more than waited for": lambda node: () if _is(node, Sync, "WaitFlag") else (node,),
    "rows is used where it has no value": lambda node: (
        () if isinstance(node, Let) and node.name.name == "rows" else (node,)
    ),
    "Exp takes 2 tensors, not 1": _changed("Exp", lambda c: replace(c, operands=c.operands[:1])),
    "not aligned to 32 B": _changed("Exp", _first_operand(place=lambda each: each.place.at(1))),
    "may have 256 repeats": _changed("Sub", lambda call: replace(call, repeats=256)),
    "a mask of more than one repeat": _changed("Sub", lambda call: replace(call, mask=65)),
    "does not fit its field in Sub": _changed("Sub", _first_operand(repeat_stride=lambda _: 256)),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_planted_fault_is_named(prepared, words):
    program = finished(*prepared)
    assert not list(faults_in(program, is_final=True))
    planted = program.with_bodies(lambda group: rewritten(group.body, FAULTS[words]))
    assert words in "\n".join(faults_in(planted, is_final=True))


def test_a_buffer_must_be_declared(prepared):
    _, program = prepared
    faults = faults_in(program._replace(buffers=program.buffers[1:]))
    assert list(faults) == [f"the buffer {program.buffers[0].name} is used, but not declared"]


def test_a_program_that_is_not_finished_is_not_final(prepared):
    faults = list(faults_in(prepared[1], is_final=True))
    assert {"a Each is left", "a Transfer is left"} <= set(faults)
