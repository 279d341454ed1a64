"""Find the kernels of a translation unit, and run each on the cores that need to be checked."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from cost_model.program import Position
from tilewright.reader.evaluator import calls, fills, keys, templates
from tilewright.reader.evaluator.arguments import gm_pointer
from tilewright.reader.evaluator.calls import Choice, Given
from tilewright.reader.evaluator.kinds import Kinds
from tilewright.reader.evaluator.machine import Core, Machine
from tilewright.reader.evaluator.objects import (
    UNKNOWN,
    Int,
    Object,
    Overloads,
    Pointer,
    Scope,
    Type,
    Unknown,
    Value,
    View,
    known,
)
from tilewright.reader.evaluator.paths import Path, paths_through
from tilewright.reader.evaluator.program import UnitDeclarations
from tilewright.reader.evaluator.samples import falls_short, misses_a_change, outline
from tilewright.reader.evaluator.statements import new_machine
from tilewright.reader.evaluator.vendor import Launched
from tilewright.reader.front import syntax as s
from tilewright.reader.front.dialect import LAUNCH
from tilewright.reader.gaps import VARYING
from tilewright.reader.launch import CoreRun, Launch, first_of_each_kind
from tilewright.reader.limits import (
    CHEAP_LAUNCH_STEPS,
    CUBE_LAUNCH_STEPS,
    LAUNCH_STEPS,
    MATMUL_LAUNCH_STEPS,
    MAX_CORES_RUN,
    MAX_PATHS,
    SECOND_LOOK_STEPS,
    UNIT_STEPS,
    LimitError,
)
from tilewright.reader.nodes import ReadSync
from tilewright.reader.trace import ANYTHING

_CORES_PER_BLOCK = {
    **dict.fromkeys(
        ("vector", "mix_0_1", "KERNEL_TYPE_AIV_ONLY", "KERNEL_TYPE_MIX_AIV_1_0"), (0, 1)
    ),
    **dict.fromkeys(("cube", "mix_1_0", "KERNEL_TYPE_AIC_ONLY", "KERNEL_TYPE_MIX_AIC_1_0"), (1, 0)),
    **dict.fromkeys(("mix_1_1", "KERNEL_TYPE_MIX_AIC_1_1"), (1, 1)),
    **dict.fromkeys(("mix_1_2", "KERNEL_TYPE_MIX_AIC_1_2"), (1, 2)),
}
"""The cube and vector cores of one block, by how a kernel is declared."""

_STEPS_PER_COPIED_CALL = 2
"""The approximate cost of copying and checking a call, on a core whose kind was already evaluated.
"""


class Job(NamedTuple):
    """Something to run on each core."""

    name: str
    span: Position
    start: Callable[[Machine], object]
    is_entry: bool = True
    block_dim: int | None = None
    launch_span: Position | None = None
    cores_per_block: tuple[int, int] | None = None
    allocated_bytes: tuple[tuple[str, int], ...] = ()
    is_undeclared: bool = False
    """Whether the kernel's type is not declared.

    The build makes such a kernel 1:2 if its cube core serves Matmul calls.
    """
    is_template: bool = False
    is_fragment: bool = False
    """Whether this is a function without a caller.

    Its parameters and members may have the names of given values, but another meaning.
    """


class Runner:
    """Runs jobs for one program, and records their cost and where they stopped early."""

    def __init__(self, program: UnitDeclarations) -> None:
        self.program = program
        self.steps = 0
        self.called: set[s.Function] = set()
        self.stopped: dict[Position, str] = {}

    def run(
        self,
        job: Job,
        core: Core,
        *,
        skips_iterations: bool = True,
        reads_zeros: bool = False,
        path: Path | None = None,
    ) -> Machine:
        m = new_machine(self.program, core)
        m.skips_iterations, m.reads_zeros, m.path = skips_iterations, reads_zeros, path
        try:
            job.start(m)
        except (LimitError, RecursionError) as limit:
            reason = str(limit) if isinstance(limit, LimitError) else "it is nested too deeply"
            m.notes[job.span] = f"`{job.name}` was evaluated only in part: {reason}"
            m.run.exact = False
            m.run.trace.append(ANYTHING)
        for span, note in m.notes.items():
            m.leave_unread(span, note)
        m.run.steps = m.steps
        self.steps += m.steps
        self.called |= m.called
        self.stopped |= m.notes
        return m

    def launches(self, job: Job) -> list[Launch]:
        """One launch, or one for each tiling key if the job tests keys and none is given."""
        program, budget = self.program, self.steps + UNIT_STEPS
        program.tiling_keys, program.assumed_key = [], None
        unkeyed, keyed = self._launch(job), []
        for key in program.tiling_keys:  # The list grows when a key reaches more tests.
            if self.steps > budget:
                self.stopped[job.span] = f"`{job.name}` was evaluated for only some tiling keys"
                break
            program.assumed_key = key
            keyed.append(self._launch(job))
        found = [each for each in keyed if each and (each.copies or each.allocations or each.gaps)]
        sites = {copy.site for each in found for copy in each.copies}
        if unkeyed and (not found or any(copy.site not in sites for copy in unkeyed.copies)):
            found.append(unkeyed)  # The kernel has an `else` for the other keys.
        return found

    def _launch(self, job: Job) -> Launch | None:
        """None if the job does not run on this program's kind of core."""
        program, declared = self.program, job.cores_per_block
        per_block = declared and declared[not program.cube]
        if per_block == 0:
            return None
        given = known(program.inputs.find("blockDim"))
        block_dim = job.block_dim if given is None else given
        count = (block_dim or 1) * (per_block or 1)
        is_mixed = declared and all(declared)
        runs = self._run_cores(job, count, lambda n: Core(n, block_dim, per_block, is_mixed))
        if program.serves_matmuls and job.is_undeclared and not declared:
            return self._launch(job._replace(cores_per_block=_CORES_PER_BLOCK["mix_1_2"]))
        is_counted = block_dim and (declared or not (program.looks_fused or program.cube))
        launch = Launch(
            program.chip,
            job.name,
            job.span,
            "cube" if program.cube else "vector",
            runs,
            job.is_entry,
            block_dim,
        )
        launch.launch_span, launch.cores = job.launch_span, count if is_counted else None
        launch.tiling_key = known(program.assumed_key)
        launch.allocated_bytes = dict(job.allocated_bytes)
        launch.binding = program.inputs.binding
        launch.fused, launch.stand_ins = bool(is_mixed), frozenset(program.stand_ins)
        return launch

    def _run_cores(self, job: Job, count: int, core: Callable[[int], Core]) -> list[CoreRun]:
        """Run the first two cores, the last core, and the cores at which the behaviour changes.

        All cores are run if that is useful and cheap enough.
        """
        is_case = bool(self.program.inputs.binding)
        budget = self.steps + (CUBE_LAUNCH_STEPS if is_case and self.program.cube else LAUNCH_STEPS)
        kinds = Kinds(min(count, MAX_CORES_RUN), lambda number: self.run(job, core(number)).run)
        runs: dict[int, CoreRun] = {}

        def visit(number: int) -> bool:
            if number not in runs and (not runs or (0 <= number < count and self.steps < budget)):
                is_copy = kinds.is_known(number)
                runs[number] = kinds.run_of(number)
                self.steps += len(runs[number].trace) * _STEPS_PER_COPIED_CALL if is_copy else 0
            return number in runs

        visit(0)
        first = runs[0]
        visit(count - 1)
        gaps = [(1, count - 1)] if first.reads_core and visit(1) and count - 1 in runs else []
        while gaps:
            low, high = gaps.pop()
            middle = (low + high) // 2
            if high - low > 1 and outline(runs[low]) != outline(runs[high]) and visit(middle):
                gaps += [(low, middle), (middle, high)]
        cost = count * max(run.steps for run in runs.values())
        limit = LAUNCH_STEPS if _can_prove_a_tail(first) else CHEAP_LAUNCH_STEPS
        limit = max(limit, MATMUL_LAUNCH_STEPS if is_case and first.matmuls else 0)
        if (
            first.reads_core
            and count <= MAX_CORES_RUN
            and (
                cost < limit
                or misses_a_change(runs, kinds)
                or falls_short(runs, count, self.program.inputs.binding)
            )
        ):
            for number in range(count):
                visit(number)
        if misses_a_change(runs, kinds):
            first.exact = False
        for low, high in pairwise(sorted(runs)):
            if high - low > 1 and outline(runs[low]) != outline(runs[high]):
                # The cores up to the next run may behave differently.
                runs[low].exact = first.exact = False
        self._rerun_without_skipping(job, runs, core)
        for run in first_of_each_kind(runs.values()):
            if self.program.inputs.binding and fills.sized_by_data(run):
                stopped = dict(self.stopped)
                fills.take_sizes_from(run, self.run(job, core(run.core), reads_zeros=True).run)
                self.stopped = stopped
        self._follow_paths(job, runs, core)
        return [runs[number] for number in sorted(runs)]

    def _follow_paths(
        self, job: Job, runs: dict[int, CoreRun], core: Callable[[int], Core]
    ) -> None:
        """Run along each side of each branch on data, on the first core that reaches the branch."""
        budget, stopped = self.steps + SECOND_LOOK_STEPS, dict(self.stopped)
        followed: set[frozenset[tuple[Position, bool]]] = set()
        for number, run in runs.items():
            has_order = run.branches and any(isinstance(call, ReadSync) for call in run.calls)
            for guards in paths_through(run) if has_order and job.is_entry else ():
                sides = frozenset((guard.site, guard.side) for guard in guards)
                has_room = len(followed) < MAX_PATHS and self.steps + run.steps < budget
                if has_room and sides not in followed:
                    followed.add(sides)
                    run.paths.append((guards, self.run(job, core(number), path=Path(guards)).run))
        self.stopped = stopped

    def _rerun_without_skipping(
        self, job: Job, runs: dict[int, CoreRun], core: Callable[[int], Core]
    ) -> None:
        """Run cores again without skipping iterations, if skipping lost a call or a value.

        This stops when it would take too many steps.
        """
        is_case = bool(self.program.inputs.binding)
        budget = self.steps + (LAUNCH_STEPS if is_case else SECOND_LOOK_STEPS)
        reached = set[Position]().union(*(run.sites for run in first_of_each_kind(runs.values())))
        cut = {span for run in runs.values() for span in run.unread}
        for number, run in runs.items():
            is_cheap = run.skipped_steps and self.steps + run.steps + run.skipped_steps < budget
            if is_cheap and (run.possible_sites - reached or (is_case and _has_lost_values(run))):
                stopped = dict(self.stopped)
                m = self.run(job, core(number), skips_iterations=False)
                self.stopped = stopped
                if m.notes:
                    break
                runs[number] = m.run
                reached |= m.run.sites
        unread = {span for run in runs.values() for span in run.unread}
        for span in (self.stopped.keys() & cut) - unread:
            del self.stopped[span]


def _has_lost_values(run: CoreRun) -> bool:
    return any(VARYING in call.unknowns or VARYING in call.doubt.causes for call in run.calls)


def _can_prove_a_tail(run: CoreRun) -> bool:
    return run.exact and any(c.gm_side == "dst" and c.gm.buffer.size_bytes for c in run.copies)


def by_name(m: Machine, function: s.Function, passed: list[Given] | None = None) -> list[Given]:
    """The arguments for a function with no caller: what the host `passed`, or else given values."""
    arguments = []
    for index, parameter in enumerate(function.parameters):
        value = passed[index].value if passed and index < len(passed) else UNKNOWN
        if isinstance(value, Unknown | View) or isinstance(parameter.type, s.PointerTo):
            value = value if _is_host_struct(value) else m.program.inputs.get(parameter.name or "_")
        if isinstance(parameter.type, s.PointerTo) and not isinstance(value, Unknown | Pointer):
            value = Unknown(path=parameter.name)
        arguments.append(Given(value))
    return arguments


def _is_host_struct(value: Value) -> bool:
    return isinstance(value, Pointer) and any(isinstance(c.value, Object) for c in value.cells[:1])


def call_by_name(
    m: Machine,
    function: s.Function,
    home: Scope,
    this: Value = None,
    launched: Launched | None = None,
) -> None:
    arguments = by_name(m, function, launched and launched.arguments[1:])
    if launched:
        m.entangled |= launched.chosen_by
        pairs = zip(function.parameters, launched.sent, strict=True)
        m.sent = {each.name: sent for each, sent in pairs if isinstance(sent, Object)}
    scope = Scope(home)
    if launched and (
        choice := calls.choose(m, Overloads([(function, home)]), launched.explicit, arguments)
    ):
        scope = choice.scope
    else:
        is_keyed = "kernel" in function.marks and function.template
        keyed = keys.template_arguments(m) if is_keyed else None
        m.run.has_template_key = bool(keyed)
        if m.run.has_undeclared_key:
            return
        templates.bind(m, function.template or [], keyed or [], scope)
    for index, parameter in enumerate(function.parameters):
        target = m.evaluate(parameter.type, scope) if parameter.type else None
        if (
            isinstance(target, Type)
            and target.kind == "pointer"
            and isinstance(target.arguments[0], Unknown)
        ):
            arguments[index] = Given(gm_pointer(m, parameter.name, target.arguments[0]))
    calls.invoke(
        m, Choice(function, scope, function.parameters), this, arguments, function.name.span
    )


def kernels(runner: Runner) -> Iterator[Job]:
    """Each distinct launch in the host code, then each entry that none of them launches."""
    entries = {f: home for f, home in runner.program.functions if "kernel" in f.marks}
    seen: dict[object, s.Function] = {}
    for launched in _host_launches(runner):
        width = launched.arguments[0]
        block_dim = known(width.value.values[0])
        numbers = [known(a.value) for a in launched.arguments if isinstance(a.value, Int)]
        for function, home in launched.kernel.functions:
            key = (function, block_dim, templates.key_of(launched.explicit), *numbers)
            fits = len(function.parameters) == len(launched.arguments) - 1
            if function in entries and fits and key not in seen:
                seen[key] = function
                yield _job(function, home, launched)._replace(
                    block_dim=block_dim, launch_span=width.span
                )
    for function, home in entries.items():
        if function not in seen.values():
            yield _job(function, home, None)


def _job(function: s.Function, home: Scope, launched: Launched | None) -> Job:
    kinds = {
        _CORES_PER_BLOCK[w]
        for w in _CORES_PER_BLOCK
        if w in function.marks or (w.isupper() and w in function.words)
    }
    is_undeclared = not kinds
    return Job(
        function.name.text,
        function.name.span,
        lambda m: call_by_name(m, function, home, None, launched),
        cores_per_block=kinds.pop() if len(kinds) == 1 else None,
        is_undeclared=is_undeclared,
        allocated_bytes=tuple(_allocations(function, launched.arguments[1:])) if launched else (),
    )


def _allocations(function: s.Function, passed: list[Given]) -> Iterator[tuple[str, int]]:
    """Yield the name and size of each argument for which the host made a separate allocation."""
    roots = [each.value.region.root for each in passed if isinstance(each.value, View)]
    for parameter, view in zip(function.parameters, (each.value for each in passed), strict=True):
        is_own = isinstance(view, View) and roots.count(view.region.root) == 1
        if is_own and view.region.size and known(view.offset) == 0:
            yield parameter.name, view.region.size


def _host_launches(runner: Runner) -> Iterator[Launched]:
    hosts, wanted = [], {LAUNCH}
    others = [entry for entry in runner.program.functions if "kernel" not in entry[0].marks]
    while found := [entry for entry in others if entry[0].words & wanted]:
        hosts += found
        others = [entry for entry in others if entry not in found]
        wanted = {function.name.text for function, _ in found}
    for function, home in reversed(hosts):  # Callers first.
        if function not in runner.called:
            stopped = dict(runner.stopped)
            start = partial(call_by_name, function=function, home=home)
            job = Job(function.name.text, function.span, start)
            yield from runner.run(job, Core()).launches
            runner.stopped = stopped
