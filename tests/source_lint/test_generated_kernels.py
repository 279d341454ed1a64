"""A generated kernel, read back from its source, is the kernel that was priced."""

from collections import Counter
from itertools import cycle

import pytest

from cost_model.pricing import derive
from cost_model.program import Compute, full, nodes_of
from tests.emitter.cases import CHIPS, FAMILIES, QUICK, Case, matrix_case
from tests.emitter.checks import Generated
from tests.marks import slow, slow_except
from tilewright.inputs import SourceFile
from tilewright.linter.analysis.order.check import problems_of
from tilewright.linter.selection import Selection
from tilewright.linter.source.plan import lint_source
from tilewright.linter.tiling_files.check import check_case
from tilewright.linter.tilings.cases import TilingCase as TilingCase
from tilewright.reader.evaluator import launches, loops
from tilewright.reader.front.sources import Sources
from tilewright.reader.units import Project

PRICED = [
    *(case for case in QUICK if case.workload["op"] != "matmul"),
    *(
        slow(matrix_case(family, chip, (31, 257), recommended=False))
        for family in FAMILIES
        for chip in CHIPS
    ),
]
RECOMMENDED = [
    matrix_case(family, chip, shape, recommended=True)
    for family in FAMILIES
    for chip in CHIPS
    for shape in [(130, 1000), (1024, 1024)]
]
QUICK_RECOMMENDED = [
    matrix_case(family, chip, (130, 1000), recommended=True)
    for family, chip in zip(FAMILIES, cycle(CHIPS))
]
MATMULS = [
    Case(chip, {"op": "matmul", "m": 300, "n": 700, "k": 200, "dtype": "float16"}) for chip in CHIPS
]

ORDER_RULES = ("pipe-race", "flag-unpaired", "queue-misuse")


@pytest.fixture
def in_full(monkeypatch):
    """Every core and every iteration, where lint lets some stand for the others."""
    monkeypatch.setattr(launches, "CHEAP_LAUNCH_STEPS", 10**9)
    monkeypatch.setattr(launches, "LAUNCH_STEPS", 10**9)
    monkeypatch.setattr(loops, "CHEAP_LOOP_STEPS", 10**9)
    monkeypatch.setattr(loops, "LOOP_STEPS", 10**9)


def read_back(kernel):
    source = kernel.project.files[0]
    project = Project(kernel.chip, Sources({source.path: source.text}))
    (launch,) = (each for variants in project.launches(source.path, {}) for each in variants)
    assert not project.notes
    launch.auto_sync = False
    assert [each for kind in ("race", "flag", "queue") for each in problems_of(launch, kind)] == []
    return launch


def totals(traffic):
    found = Counter()
    for stream in (*traffic.loads, *traffic.stores):
        found[f"{stream.src}>{stream.dst} calls"] += stream.calls
        found[f"{stream.src}>{stream.dst} bytes"] += stream.moved_bytes
    for step in traffic.steps:
        found[f"{step.name} calls"] += step.calls
        found[f"{step.name} repeats"] += step.repeats
    return {key: round(value) for key, value in found.items() if value}


def totals_read(launch):
    found = Counter()
    for run, group in zip(launch.runs, launch.program.groups, strict=True):
        for copy in (each for each in run.copies if each.gm_side and each.moved_bytes):
            path, times = copy.descriptor.call.path, group.cores * copy.times
            found.update({f"{path} calls": times, f"{path} bytes": times * copy.moved_bytes})
        for call in (each for each in run.computes if each.api.pipe in ("V", "S")):
            name, times = call.api.name, group.cores * call.times
            repeats = max(int(full(call.repeat_count)), 0)
            found.update({f"{name} calls": times, f"{name} repeats": times * repeats})
    return dict(+found)


@pytest.mark.parametrize("case", PRICED, ids=str)
def test_the_source_makes_the_calls_and_moves_the_bytes_that_are_priced(case, in_full):
    kernel = Generated(case)
    priced, read = derive(kernel.chip, kernel.program), read_back(kernel)
    assert totals_read(read) == totals(priced) != {}
    assert read.cores == priced.cores


@pytest.mark.parametrize("case", MATMULS, ids=str)
def test_a_matmul_calls_the_library_once_for_each_work_item_that_is_priced(case, in_full):
    """The copies are inside the vendor's library, whose source is not read."""
    kernel = Generated(case)
    program = read_back(kernel).program
    calls = sum(
        group.cores * call.times
        for group in program.groups
        for call in nodes_of(group.body, Compute)
        if call.api.name == "IterateAll"
    )
    assert program.on_cube
    assert calls == kernel.program.nest.tiles


@pytest.mark.parametrize("case", slow_except(RECOMMENDED, *QUICK_RECOMMENDED) + MATMULS, ids=str)
def test_the_source_of_a_recommendation_draws_no_warning_that_its_tiling_does_not(case):
    kernel = Generated(case)
    source = kernel.project.files[0]
    findings = lint_source(
        kernel.chip, [SourceFile(path=source.path, text=source.text)], {"autoSync": 0}
    ).findings
    assert [each for each in findings if each.rule in ORDER_RULES] == []
    of_source = {each.rule: each for each in findings if each.severity != "note"}
    issues = check_case(TilingCase(kernel.chip, kernel.workload, kernel.tiling), Selection())
    of_tiling = {each.rule for each in issues if each.severity != "note"}
    assert [each for rule, each in of_source.items() if rule not in of_tiling] == []
