"""Run the rules on one translation unit, for each set of values."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from cost_model.program import Position
from tilewright.conventions import inside_kernel, suits_architecture
from tilewright.linter.analysis.problems import Problem, Replacement
from tilewright.linter.findings import (
    CallStep,
    Finding,
    Fix,
    Severity,
    TextEdit,
)
from tilewright.linter.positions import Lines
from tilewright.linter.rules import RULES
from tilewright.linter.rules.rule import Rule
from tilewright.linter.selection import DEFAULT_MIN_SAVING_PERCENT, UNREADABLE
from tilewright.linter.source.results import (
    Found,
    UnitReport,
    finding_at,
    in_order,
    is_more_severe,
    note_at,
)
from tilewright.linter.source.summary import SourceTotals, alone_at
from tilewright.linter.source.suppressions import faulty_comments, unsuppressed
from tilewright.linter.source.unused import unused_values
from tilewright.linter.values import Values, narrowed
from tilewright.reader import (
    MAX_BISECTIONS,
    MAX_UNIT_TOKENS,
    MAX_VALUE_SETS,
    UNIT_STEPS,
    Doubt,
    Launch,
    Project,
    Reach,
    Scalar,
    Sources,
)

_Key = tuple[str, Position]
"""A rule and a place."""

_TOO_LARGE = (
    "this file was not checked, because it takes a translation unit over the limit of "
    f"{MAX_UNIT_TOKENS} tokens; split it"
)


def check_unit(project: Project, root: str, given: Values, min_saving_percent: float) -> UnitReport:
    """The result is plain data, so it does not keep the unit's syntax trees alive."""
    found, summary = Findings(project.sources.texts, min_saving_percent), SourceTotals()
    choices = given.choices
    first_failing: dict[_Key, dict[str, Scalar]] = {}
    for chosen in _value_sets(project, root, choices):
        for variants in project.launches(root, given.completed(chosen)):
            found.check(variants, _varied(chosen, choices))
            for launch in variants:
                summary.add(launch)
        first_failing = dict.fromkeys(found.errors(), chosen) | first_failing
    trials = _Trials(project, root, project.sources.texts, given)
    for key, chosen in first_failing.items():
        first = narrowed(chosen, choices, given.steps, partial(trials.fails, key))
        if first != chosen:
            found.reword(key, trials.errors(first)[key])
    if "op_kernel" in root and not suits_architecture(inside_kernel(root), project.chip.arch.id):
        advice = (
            f"The path of {root} says that it is not built for {project.chip.title}, so this is "
            "only a warning. Lint it for its own chip, or list it under `exclude`."
        )
        for key, error in found.errors().items():
            update = {"severity": "warning", "help": advice, "fix": None}
            found.reword(key, error.model_copy(update=update))
    found.add_notes(project, set())
    return UnitReport.model_construct(
        found=tuple(found.reported(project.sources)),
        reached=summary.reached(project),
        copies=summary.copies(),
        budgets=summary.placed_budgets(),
        used_values=tuple(sorted(project.used_values)),
    )


def _value_sets(
    project: Project, root: str, choices: dict[str, tuple[Scalar, ...]]
) -> Iterator[dict[str, Scalar]]:
    """Every combination in order, or an even sample with both ends if there are too many."""
    total = math.prod(map(len, choices.values()))
    count, limit = min(total, MAX_VALUE_SETS), project.steps + UNIT_STEPS
    tried = 0
    while tried < count and project.steps <= limit:
        rest, chosen = tried * (total - 1) // max(1, count - 1), {}
        for name, options in reversed(choices.items()):
            rest, index = divmod(rest, len(options))
            chosen[name] = options[index]
        yield dict(reversed(chosen.items()))
        tried += 1
    if tried < total:
        message = (
            f"only {tried} of the {total} combinations of values were tried; give fewer values"
        )
        project.notes[Position(root, 1, 1, 1, 1)] = message


def _varied(chosen: Mapping[str, Scalar], choices: Mapping[str, Sequence[Scalar]]) -> str:
    return ", ".join(f"{name}={value}" for name, value in chosen.items() if len(choices[name]) > 1)


class _Trials:
    """Evaluations between the samples of ranges. They add nothing to the report by themselves."""

    def __init__(
        self,
        project: Project,
        root: str,
        texts: Mapping[str, str],
        given: Values,
    ) -> None:
        reached = set(project.reached)
        self._project = replace(
            project, copy_sites={}, hidden={}, reached=reached, notes={}, used_values=set(), steps=0
        )
        self._root, self._texts, self._given = root, texts, given
        self._tried: dict[tuple[Scalar, ...], dict[_Key, Finding]] = {}

    def errors(self, chosen: dict[str, Scalar]) -> dict[_Key, Finding]:
        """Return the errors, or None when the budget is used up.

        A bisection then keeps the smallest failure that it saw.
        """
        point = tuple(chosen.values())
        has_budget = len(self._tried) < MAX_BISECTIONS and self._project.steps <= UNIT_STEPS
        if point not in self._tried and has_budget:
            found = Findings(self._texts)
            for variants in self._project.launches(self._root, self._given.completed(chosen)):
                found.check(variants, _varied(chosen, self._given.choices))
            self._tried[point] = found.errors()
        return self._tried.get(point, {})

    def fails(self, key: _Key, chosen: dict[str, Scalar]) -> bool:
        return key in self.errors(chosen)


class Findings:
    """One finding for each rule and place: the first one with the highest severity."""

    def __init__(
        self, texts: Mapping[str, str], min_saving_percent: float = DEFAULT_MIN_SAVING_PERCENT
    ) -> None:
        self._texts, self._min_saving_percent = texts, min_saving_percent
        self._lines = lru_cache(1)(lambda path: Lines(texts[path].removeprefix("\ufeff")))
        self._found: dict[_Key, Finding] = {}
        self._joint: dict[_Key, Position | None] = {}
        self._alone_at: dict[_Key, tuple[Position, ...]] = {}

    def errors(self) -> dict[_Key, Finding]:
        return {key: found for key, found in self._found.items() if found.severity == "error"}

    def reword(self, key: _Key, finding: Finding) -> None:
        self._found[key] = finding

    def check(self, variants: list[Launch], varied: str) -> None:
        """Run the rules. Given values were chosen for one variant, so a fault is certain only if
        all variants have it.
        """
        for rule in RULES:
            check = rule.check_source or (lambda _: ())
            found = [(launch, list(check(launch))) for launch in variants]
            in_all = all(any(p.doubt.reach < Reach.GUESS for p in each) for _, each in found)
            for launch, problems in found:
                for problem in problems:
                    if launch.uses_values and not in_all and len(variants) > 1:
                        problem = _for_one_key(problem, launch, rule)
                    self._report(rule, launch, problem, varied)

    def _report(self, rule: Rule, launch: Launch, problem: Problem, varied: str) -> None:
        percent = problem.saving_percent
        is_minor = percent is not None and percent < self._min_saving_percent
        severity = problem.severity or ("note" if is_minor else rule.severity)
        if problem.doubt.reach == Reach.GUESS:
            if severity != "error" or not (problem.doubt.names and launch.uses_values):
                return
            severity, problem = "warning", _conditional(problem)
        elif severity == "error" and problem.doubt.assumption:
            message = f"if {problem.doubt.assumption}, {problem.message}"
            severity, problem = "warning", problem._replace(message=message)
        if varied and launch.uses_values:
            problem = problem._replace(message=f"with {varied}: {problem.message}")
        self.add(rule.name, severity, problem)
        if (key := (rule.name, problem.span)) not in self._alone_at or launch.is_entry:
            self._alone_at[key] = alone_at(launch)

    def add_notes(self, project: Project, given: set[str]) -> None:
        """Where reading or evaluation stopped, and the given values that nothing used."""
        self._keep(note_at("not-evaluated", *each) for each in project.notes.items())
        for path in project.too_large:
            self.add(UNREADABLE, "error", Problem(Position(path, 1, 1, 1, 1), Doubt(), _TOO_LARGE))
        self._keep(unused_values(self._texts, given - project.used_values))

    def _keep(self, found: Iterable[Found]) -> None:
        self._found |= {(each.kind, each.span): each.finding for each in found}

    def add(self, rule: str, severity: Severity, problem: Problem) -> None:
        earlier = self._found.get((rule, problem.span))
        if earlier is None or is_more_severe(severity, earlier):
            finding = finding_at(rule, severity, problem.span, problem.message)
            saving = problem.saving_us and round(problem.saving_us, 3)
            percent = problem.saving_percent and round(problem.saving_percent, 3)
            fix = problem.fix and self._fix(problem.fix)
            more = {
                "help": problem.help,
                "saving_us": saving or None,
                "saving_percent": percent or None,
                "fix": fix,
                "calls": _calls(problem.doubt),
            }
            self._found[rule, problem.span] = finding.model_copy(update=more)
            self._joint[rule, problem.span] = problem.joint

    def _fix(self, replacement: Replacement) -> Fix | None:
        span = replacement.span
        if not span.editable or span.line != span.end_line or span.path not in self._texts:
            return None
        line = self._lines(span.path).text_of(span.line)
        old = line[span.column - 1 : span.end_column - 1]
        bracketed = old if re.fullmatch(r"[\w.:]+|\([^()]*\)", old) else f"({old})"
        text = replacement.template.replace("{}", bracketed)
        edit = TextEdit(**dict(zip(Position._fields[:5], span, strict=False)), text=text)
        return Fix(title=replacement.title, safety="unsafe", edits=(edit,))

    def reported(self, sources: Sources) -> list[Found]:
        """Without what a comment suppresses."""
        self._keep(faulty_comments(sources))
        found = (
            Found(*key, finding, self._joint.get(key), self._alone_at.get(key, ()))
            for key, finding in self._found.items()
        )
        return unsuppressed(found, sources)

    def unsuppressed(self, sources: Sources) -> tuple[Finding, ...]:
        return in_order(self.reported(sources))


def _for_one_key(problem: Problem, launch: Launch, rule: Rule) -> Problem:
    if rule.severity != "error":
        return problem
    key = "" if launch.tiling_key is None else f" (tiling key {launch.tiling_key})"
    doubt = problem.doubt.plus(Doubt(Reach.GUESS, frozenset({"tilingKey"})))
    return problem._replace(doubt=doubt, message=problem.message + key)


def _conditional(problem: Problem) -> Problem:
    names = ", ".join(f"`{name}`" for name in sorted(problem.doubt.names)[:4])
    return problem._replace(
        message=f"if this code is reached, {problem.message}",
        help=f"Give {names}, so that lint can tell whether it is reached. {problem.help}".strip(),
    )


def _calls(doubt: Doubt) -> tuple[CallStep, ...]:
    return tuple(CallStep(function=name, path=at.path, line=at.line) for name, at in doubt.calls)
