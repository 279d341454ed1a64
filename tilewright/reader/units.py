"""Translation units: which files are roots, and the launches that evaluating one gives."""

from __future__ import annotations

import gc
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.program import Position
from tilewright.reader.binding import Binding, Entry, Scalar
from tilewright.reader.doubt import Doubt, Reach
from tilewright.reader.evaluator import alone
from tilewright.reader.evaluator.launches import Job, Runner, kernels
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.program import Inputs, UnitDeclarations
from tilewright.reader.evaluator.vendor.copies import struct_source
from tilewright.reader.evaluator.vendor.cube import cube_struct_source
from tilewright.reader.front import PRELUDE
from tilewright.reader.front.build import TILING_KEY, build_values, compiler_macros, implied
from tilewright.reader.front.options import AUTO_SYNC, built_with_auto_sync, given_auto_sync
from tilewright.reader.front.parser import Parsed, parse
from tilewright.reader.front.preprocessor import Preprocessor
from tilewright.reader.front.sources import Sources
from tilewright.reader.front.syntax import Node, PointerTo
from tilewright.reader.front.tokens import Token, lex
from tilewright.reader.gaps import ReadGap
from tilewright.reader.launch import Launch
from tilewright.reader.limits import MAX_UNIT_TOKENS, UNIT_STEPS, LimitError

_CUBE_ONLY = "ASCENDC_CUBE_ONLY"
_CUBE_WORDS = re.compile(
    r"CUBE|[Mm]mad|Mat[Mm]ul|LoadData|Fixpipe|TSCM|CrossCore|::(?:[ABC][12]|CO1|L[01]\w?)\b|__cbuf__"
)


class Unit(NamedTuple):
    declarations: list[Node]
    copy_sites: dict[Position, str]
    tested: set[str]
    hidden: dict[Position, ReadGap]
    given: dict[str, str]
    """The values that it was read with."""
    is_cube_only: bool


class _Piece(NamedTuple):
    """A key that identifies the code of one file after preprocessing."""

    path: str
    tokens: int
    digest: int


@dataclass
class Project:
    """The given files for one chip, and what has been learnt of them so far."""

    chip: Chip
    sources: Sources
    build_files: Mapping[str, str] = field(default_factory=dict)
    """The texts of the files that say how the sources are compiled."""
    copy_sites: dict[Position, str] = field(default_factory=dict)
    """The copies that count for coverage.

    With a tiling key, these are only the copies in the code that it runs.
    """
    hidden: dict[Position, ReadGap] = field(default_factory=dict)
    """Code that `#if` left out or that did not parse, and that has copies that count for coverage.
    """
    reached: set[Position] = field(default_factory=set)
    notes: dict[Position, str] = field(default_factory=dict)
    too_large: set[str] = field(default_factory=set)
    used_values: set[str] = field(default_factory=set)
    steps: int = 0
    binding: Binding | None = None
    """If this is set, only its entry is evaluated."""
    takes_stand_ins: bool = False
    """Whether to approximate values that only the vendor's tiling API knows.

    No error may depend on such a value.
    """
    _unread: dict[Position, str] = field(default_factory=dict)
    _parsed: dict[_Piece, Parsed] = field(default_factory=dict)
    _units: dict[tuple[str, bool], Unit] = field(default_factory=dict)

    def for_case(self, binding: Binding | None) -> Project:
        """A project that has evaluated nothing yet, and shares the parsed files with this one."""
        return replace(
            self,
            copy_sites={},
            hidden={},
            reached=set(),
            notes={},
            used_values=set(),
            steps=0,
            binding=binding,
        )

    def restore(self, other: Project) -> None:
        """Replace the results of this project with those of the other."""
        self.copy_sites, self.hidden = dict(other.copy_sites), dict(other.hidden)
        self.reached, self.notes = set(other.reached), dict(other.notes)
        self.used_values, self.steps = set(other.used_values), other.steps

    def entries(self, root: str, values: Mapping[str, Scalar]) -> list[Entry]:
        functions = self._runner(self._unit(root, values, False), values, False).program.functions
        return [
            Entry(
                function.name.text,
                function.name.span,
                tuple(
                    each.name for each in function.parameters if isinstance(each.type, PointerTo)
                ),
            )
            for function, _ in functions
            if "kernel" in function.marks
        ]

    def launched(self, root: str, values: Mapping[str, Scalar]) -> set[str]:
        """The kernels that the host code of a file may launch."""
        runner = self._runner(self._unit(root, values, False), values, False)
        return {job.name for job in kernels(runner) if job.launch_span}

    def launches(self, root: str, values: Mapping[str, Scalar]) -> Iterator[list[Launch]]:
        """Evaluate one root with one set of values, on each kind of core that it is built for.

        Each list holds the variants of one kernel, of which a tiling key picks one.
        """
        self.used_values |= values.keys() & {AUTO_SYNC}
        limit, wants_cube = self.steps + UNIT_STEPS, False
        runners: list[tuple[Unit, Runner]] = []
        has_entry, is_one_call = False, bool(self.binding or TILING_KEY in values)
        vector_parts: dict[tuple[str, int | None], Launch] = {}
        for cube in (False, True):
            if cube and not (wants_cube and self.chip.has("split_cores")):
                break
            unit = self._unit(root, values, cube)
            runner = self._runner(unit, values, cube)
            runners.append((unit, runner))
            for job in kernels(runner):
                has_entry = True
                if self.binding and job.name != self.binding.entry.name:
                    continue
                wants_cube |= bool(job.cores_per_block and job.cores_per_block[0])
                if not self.chip.has("split_cores"):
                    job = job._replace(cores_per_block=None)
                for variants in self._launch(runner, job, limit):
                    for launch in variants:
                        launch.auto_sync = self._auto_sync(root, launch, values)
                        key = launch.kernel, launch.tiling_key
                        launch.partner = vector_parts.get(key) if cube else None
                        vector_parts.setdefault(key, launch)
                    gaps = [gap for launch in variants for gap in launch.gaps]
                    self.copy_sites |= _inside(gaps, unit.copy_sites)
                    yield variants
            if not (has_entry and is_one_call):
                self.copy_sites |= unit.copy_sites
                self.hidden |= {
                    at: gap
                    for at, gap in unit.hidden.items()
                    if any(map(gap.covers, unit.copy_sites))
                }
            if not has_entry:
                yield from self._alone(unit, runner, runner, limit)
            # The build gives an operator cube cores only if its kernel has work for them.
            if runner.program.looks_fused or not self.reached or self._may_use_cube():
                tests_kind = any("CUBE" in name for name in unit.tested - {_CUBE_ONLY})
                wants_cube |= runner.program.reads_core_kind or tests_kind
        for unit, runner in runners if has_entry and not is_one_call else []:
            unvalued = self._runner(unit, {}, runner.program.cube)
            unvalued.called = runner.called
            yield from self._alone(unit, None, unvalued, limit)

    def _may_use_cube(self) -> bool:
        """Whether the source names any call or memory of the cube. Always false for a case."""
        return not self.binding and any(map(_CUBE_WORDS.search, self.sources.texts.values()))

    def _auto_sync(self, root: str, launch: Launch, values: Mapping[str, Scalar]) -> bool:
        if AUTO_SYNC in values:
            return given_auto_sync(values[AUTO_SYNC])
        files = self.build_files
        return not files or built_with_auto_sync(files, root, launch.kernel, self.chip.soc_name)

    def _alone(
        self, unit: Unit, valued: Runner | None, runner: Runner, limit: int
    ) -> Iterator[list[Launch]]:
        """Evaluate the code that no entry reached.

        If `valued` is None, the file has an entry, which may skip this code on purpose.
        """
        for job in alone.jobs(
            runner, lambda site: site not in self.reached, unit.copy_sites.keys() - self.reached
        ):
            is_doubtful = valued is None or job.is_fragment
            for variants in self._launch(runner, _in_doubt(job) if is_doubtful else job, limit):
                for launch in variants:
                    launch.is_spare = valued is None
                    launch.is_template_fragment = job.is_template
                yield variants

    def _launch(self, runner: Runner, job: Job, limit: int) -> Iterator[list[Launch]]:
        if self.steps > limit:
            self.notes[job.span] = (
                f"`{job.name}` was not evaluated: its file used up {UNIT_STEPS} steps"
            )
            return
        before = runner.steps
        variants = runner.launches(job)
        self.steps += runner.steps - before
        self.notes |= {} if job.is_fragment else runner.stopped
        runner.stopped.clear()
        self.used_values |= runner.program.inputs.used
        for launch in variants:
            launch.uses_values = bool(runner.program.inputs.used)
            self.reached.update(copy.site for copy in launch.copies)
            self.reached.update(*(run.register_sites for run in launch.runs))
        yield variants

    def _runner(self, unit: Unit, values: Mapping[str, Scalar], cube: bool) -> Runner:
        inputs = Inputs({**build_values(self.chip), **values}, self.binding)
        program = UnitDeclarations(self.chip, unit.declarations, inputs, cube=cube)
        program.is_cube_only, program.takes_stand_ins = unit.is_cube_only, self.takes_stand_ins
        program.undefined_macros, program.hidden = unit.tested, unit.hidden
        return Runner(program)

    def _unit(self, root: str, values: Mapping[str, Scalar], cube: bool) -> Unit:
        given = {
            name: str(int(value) if isinstance(value, bool) else value)
            for name, value in {**build_values(self.chip), **values}.items()
            if name.isupper() or name == TILING_KEY
        }
        sources = {name: name for name in given}
        for name, (value, source) in implied(given).items():
            given[name], sources[name] = value, source
        unit = self._units.get((root, cube))
        if unit is None or any(given.get(name) != unit.given.get(name) for name in unit.tested):
            for other in [key for key in self._units if key[0] != root]:
                del self._units[other]
            unit = self._units[root, cube] = self._read(root, given, cube)
        self.notes |= self._unread
        self.used_values |= {sources[name] for name in unit.tested & given.keys()}
        return unit

    def _read(self, root: str, given: dict[str, str], cube: bool) -> Unit:
        preprocessor = Preprocessor(self.sources, compiler_macros(self.chip, cube=cube), given)
        preprocessor.include(root)
        for span, reason in preprocessor.stopped:
            self._unread[span] = f"the rest of this file was not read: {reason}"
        self.too_large |= preprocessor.too_large
        unit = Unit(
            list(_descriptors(self.chip.arch.id)),
            preprocessor.hidden_copies,
            preprocessor.tested,
            preprocessor.hidden,
            given,
            preprocessor.defined(_CUBE_ONLY),
        )
        pieces = [(_Piece(p, len(t), hash(tuple(t))), t) for p, t in preprocessor.pieces]
        self._make_room({piece for piece, _ in pieces})
        for piece, tokens in pieces:
            parsed = self._parse(piece, tokens)
            unit.declarations.extend(parsed.declarations)
            unit.copy_sites.update(parsed.copy_sites)
            unit.hidden.update(
                {at: ReadGap(at, "this code could not be parsed") for at in parsed.lost}
            )
        return unit

    def _make_room(self, needed: set[_Piece]) -> None:
        """Drop the syntax trees of earlier units when all trees together exceed the limit
        of one unit.
        """
        if sum(piece.tokens for piece in needed | self._parsed.keys()) > MAX_UNIT_TOKENS:
            for piece in self._parsed.keys() - needed:
                del self._parsed[piece]
            self._units.clear()
            gc.collect()  # The evaluator's objects refer to the trees, and to each other.

    def _parse(self, key: _Piece, tokens: list[Token]) -> Parsed:
        if key not in self._parsed:
            try:
                self._parsed[key] = parse(tokens)
            except (LimitError, RecursionError) as limit:
                reason = str(limit) if isinstance(limit, LimitError) else "it is nested too deeply"
                self._unread[tokens[0].span] = f"this file was not read: {reason}"
                self._parsed[key] = Parsed([], {})
        return self._parsed[key]


def _inside(gaps: list[ReadGap], sites: dict[Position, str]) -> dict[Position, str]:
    ordered, found = sorted(sites), {}
    for gap in gaps:
        index = bisect_left(ordered, gap.span[:3])
        while index < len(ordered) and gap.covers(site := ordered[index]):
            found[site] = sites[site]
            index += 1
    return found


def _in_doubt(job: Job) -> Job:
    def start(m: Machine) -> None:
        m.doubt = Doubt(Reach.BRANCH)
        job.start(m)

    return job._replace(start=start)


@cache
def _descriptors(arch: str) -> tuple[Node, ...]:
    cube = files("tilewright.reader.front").joinpath("cube.h").read_text(encoding="utf-8")
    lines = lex(PRELUDE, f"{struct_source(arch)}\n{cube_struct_source(arch)}\n{cube}").lines
    return tuple(parse([token for line in lines for token in line.tokens]).declarations)
