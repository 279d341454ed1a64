"""A fault of host code is data with a line, and the other cases still run."""

import pytest

from tilewright.cases import Case, HostFault, Tensor
from tilewright.host import HostBuildError, HostLimits

SOURCE = "op_host/faulty.cpp"


def hosts(program, *shapes):
    cases = [Case(inputs=(Tensor(shape=shape, dtype="int8"),), outputs=()) for shape in shapes]
    return [case.host for case in program.run(cases)]


@pytest.fixture(scope="module")
def faulty(build):
    return build("faulty")


@pytest.fixture(scope="module")
def impatient(build):
    """Only for cases that hang. On a slow machine, another fault could reach this limit first."""
    return build("faulty", limits=HostLimits(case_seconds=0.1))


@pytest.mark.parametrize(
    ("choice", "comment", "words"),
    [
        (1, "division", "The tiling function divided by zero."),
        (2, "null", "null pointer"),
        (3, "loop", "did not finish in 0.1 s."),
        (4, "exception", "nothing catches: vector::_M_range_check"),
        (5, "memory", "limit of 2048 MiB"),
        (6, "assertion", "an assertion failed"),
        (7, "exit", "called exit()"),
        (8, "recursion", "overflowed its stack"),
        (9, "sleep", "did not finish"),
    ],
)
def test_a_fault_has_its_line(faulty, impatient, choice, comment, words):
    program = impatient if comment in ("loop", "sleep") else faulty
    before, fault, after = hosts(program, (0, 7), (choice, 0), (0, 9))
    assert (before.tiling_key, after.tiling_key) == (7, 9)
    assert words in fault.fault
    assert fault.path == SOURCE
    assert (faulty.folder / SOURCE).read_text().splitlines()[fault.line - 1].endswith(comment)


@pytest.mark.parametrize("choice", [10, 11])
def test_a_process_that_ends_with_no_reply_loses_one_case(faulty, choice):
    before, fault, after = hosts(faulty, (0, 7), (choice, 0), (0, 9))
    assert fault == HostFault(fault="The host code ended its process.")
    assert (before.tiling_key, after.tiling_key) == (7, 9)


def test_many_hangs_get_a_shorter_limit(impatient):
    faults = hosts(impatient, *[(3, 0)] * 5)
    assert ["shorter limit" in each.fault for each in faults] == [False] * 3 + [True] * 2


def test_a_documented_division_by_zero_is_no_fault(faulty):
    assert hosts(faulty, (13, 0))[0].tiling_key == 100


def test_a_function_that_no_file_defines_is_no_fault_of_the_host(faulty):
    with pytest.raises(
        HostBuildError, match="uses DefinedNowhere, which none of the compiled files defines"
    ):
        hosts(faulty, (12, 0))


@pytest.mark.parametrize("choice", [14, 15])
def test_a_static_variable_does_not_carry_over(faulty, choice):
    assert [host.tiling_key for host in hosts(faulty, *[(choice, 0)] * 3)] == [1, 1, 1]


def test_thousands_of_cases_share_one_process(faulty):
    assert len({host.tiling_key for host in hosts(faulty, *[(16, 0)] * 2000)}) == 1


def test_a_refusal_has_its_own_message(faulty):
    assert [host.refused for host in hosts(faulty, (17, 1), (17, 2), (18, 0), (19, 0))] == [
        "printed 1",
        "printed 2",
        "The tiling function failed and logged no message",
        "the rank of x is 2; expected 3",
    ]
