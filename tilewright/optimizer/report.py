"""The reply of `optimize`, with the warnings that the user must read before using the diff."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cost_model.errors import InputError
from cost_model.isa import find_instruction
from tilewright.cases import Case, HostDecision, HostRefusal
from tilewright.diffs import diff_of
from tilewright.inspection import is_host_file
from tilewright.optimizer.choice import WORTH_A_CHANGE
from tilewright.optimizer.evaluation import Outcome
from tilewright.optimizer.operator import UserOperator
from tilewright.optimizer.probes import smaller_call
from tilewright.optimizer.proposals import role_of
from tilewright.optimizer.reply import CaseGain, Change, Optimization, Trial
from tilewright.optimizer.source import Values
from tilewright.optimizer.study import Study
from tilewright.optimizer.variables import Point, values_at
from tilewright.optimizer.verdicts import first_fault

_SLOWER_PERCENT = 0.5
_MUCH_SLOWER = 1.1
_LISTED_VALUES = 6


def trial_of(operator: UserOperator, study: Study, point: Point, outcome: Outcome) -> Trial:
    settings = {each.label: value for each, value in zip(operator.variables, point, strict=True)}
    time_us = None if outcome.infeasible else study.total_us(outcome)
    return Trial(settings=settings, time_us=time_us, infeasible=outcome.infeasible)


def report_of(
    operator: UserOperator,
    study: Study,
    winner: tuple[Point, Outcome],
    *,
    resumed: int,
    in_ranges: Sequence[Case] | None,
    failures: Sequence[str],
    notes: Sequence[str],
) -> Optimization:
    """`in_ranges` are shapes from the ranges file, or None if there is no such file."""
    source, values = operator.source, values_at(operator.variables, winner[0])
    current = _current(operator, study)
    best = trial_of(operator, study, *winner) if values else current
    cases = tuple(_gains(operator, winner[1] if values else None))
    trials = tuple(trial_of(operator, study, *each) for each in study.outcomes.items())
    edits = {source.path_of(path): data for path, data in source.edits(values).items()}
    diff, encoding = diff_of(
        {path: (source.files[path].text.encode("latin-1"), data) for path, data in edits.items()}
    )
    warnings = [*_about_cases(operator, cases)]
    if current.infeasible:
        warnings.append(f"The current values are infeasible: {current.infeasible}")
    if values:
        warnings += _about_change(operator, values, in_ranges)
    else:
        warnings += failures[-1:]
        notes, failures = [*notes, _why_no_change(operator, trials)], failures[:-1]
    return Optimization(
        current=current,
        best=best,
        diff=diff,
        diff_encoding=encoding,
        folder=operator.files.folder.as_posix(),
        gain_percent=_gain_percent(current.time_us, best.time_us),
        changes=tuple(_changes(operator, values)),
        cases=cases,
        varied={each.label: _summary(each.values) for each in operator.variables},
        trials=trials,
        resumed_trials=resumed,
        ranges_checked=in_ranges is not None and bool(values),
        warnings=tuple(warnings),
        notes=(*notes, *failures, *operator.notes, *operator.chip.assumptions),
    )


def _current(operator: UserOperator, study: Study) -> Trial:
    """Return the trial of the current values. Code with an error may still have a time."""
    point = tuple(each.current for each in operator.variables)
    trial = trial_of(operator, study, point, study.outcomes[point])
    estimates = [each.estimate for each in operator.counted.values()]
    times = tuple(each.time_us for each in estimates if each)
    time_us = study.total_us(Outcome(times)) if len(times) == len(estimates) else None
    return trial.model_copy(update={"time_us": time_us})


def _gain_percent(before_us: float | None, after_us: float | None) -> float | None:
    return None if not before_us or after_us is None else 100 * (1 - after_us / before_us)


def _gains(operator: UserOperator, outcome: Outcome | None) -> Iterator[CaseGain]:
    after = dict(zip(operator.counted, outcome.times_us, strict=True)) if outcome else {}
    for number, report in enumerate(operator.reports, 1):
        current_us = report.estimate.time_us if report.estimate else None
        best_us = after.get(number, current_us)
        yield CaseGain(
            case=report.summary or "the given values",
            weight=report.weight,
            current_us=current_us,
            best_us=best_us,
            gain_percent=_gain_percent(current_us, best_us),
        )


def _changes(operator: UserOperator, values: Values) -> Iterator[Change]:
    for each in sorted(values, key=lambda each: (each.path, each.start)):
        after = operator.source.spelling(each, values[each])
        yield Change(name=each.name, path=each.path, line=each.line, before=each.text, after=after)


def _summary(values: Sequence[int]) -> str:
    if len(values) <= _LISTED_VALUES:
        return ",".join(map(str, values))
    steps = {high - low for low, high in pairwise(values)}
    if len(steps) > 1:
        return f"{len(values)} values from {values[0]} to {values[-1]}"
    return f"{values[0]}..{values[-1]}" + f":{min(steps)}" * (steps != {1})


def _about_cases(operator: UserOperator, gains: Sequence[CaseGain]) -> Iterator[str]:
    for number, (report, gain) in enumerate(zip(operator.reports, gains, strict=True), 1):
        name = f"Case {number} ({gain.case})"
        if isinstance(report.host, HostRefusal):
            yield f"{name} is not counted, because the host refuses it: {report.host.refused}"
        elif not report.coverage.complete:
            yield (
                f"{name} can be checked only in part, whatever the values of the constants are: "
                f"{report.coverage.summary}."
            )
        if isinstance(report.host, HostDecision) and report.host.approximate:
            yield f"{name} depends on our approximation of the vendor's tiling API."
        for each in report.tensors:
            if each.role == "output" and each.exact and each.written_bytes < (each.size_bytes or 0):
                yield (
                    f"{name} writes only {each.written_bytes} B of `{each.name}`, even before "
                    "any change."
                )
        if calls := report.estimate and sorted({each.call for each in report.estimate.unpriced}):
            yield f"{name} has calls whose times are guesses: {', '.join(calls)}."
        if (gain.gain_percent or 0) < -_SLOWER_PERCENT:
            yield (
                f"{name} gets {-(gain.gain_percent or 0):.1f}% slower: "
                f"from {gain.current_us:.2f} us to {gain.best_us:.2f} us."
            )


def _about_change(
    operator: UserOperator, values: Values, in_ranges: Sequence[Case] | None
) -> Iterator[str]:
    source = operator.source
    definition = operator.hosts.plain.definition if operator.hosts else None
    if in_ranges is None and operator.files.has_host:
        nearby = ", and for a few cases with other types and sizes" * bool(operator.hosts)
        yield (
            f"The change was checked only for these cases{nearby}. To check it for ranges of "
            "shapes, write a ranges file with `tilewright ranges`."
        )
    own = operator.chip.soc_name.lower()
    if definition and (others := ", ".join(s for s in definition.socs if s.lower() != own)):
        yield f"The OpDef also lists {others}. The times are only for {operator.chip.name}."
    for each in source.assertions_on(values):
        if not is_host_file(each.path) and source.holds(each, values) is None:
            yield f"The static_assert at {each.path}:{each.line} was not evaluated; check it."
    yield from _about_scratch(operator, values)
    yield from _about_a_smaller_call(operator, values, in_ranges)
    for variable in operator.variables:
        is_changed = variable.definitions[0] in values
        if is_changed and role_of(source, operator.chip, variable) in (None, "size"):
            yield (
                f"The name {variable.label} does not suggest a tile size, a number of buffers or "
                "a number of cores. The kernel moves the same bytes with the new value, but "
                "check that no result depends on it."
            )
    for changed in values:
        file = source.files[changed.path]
        line = file.span_of_line(changed.line)
        if re.search(r"(//|/\*).*\d", file.text[line]):
            yield (
                f"The comment at {changed.path}:{changed.line} contains a number; check that it "
                "is still correct."
            )


def _about_a_smaller_call(
    operator: UserOperator, values: Values, in_ranges: Sequence[Case] | None
) -> Iterator[str]:
    """Warn if values that are good for the cases make a smaller call slower."""
    evaluator = operator.evaluator
    call = smaller_call([report.case for report in operator.counted.values()], in_ranges)
    if not (call and operator.hosts):
        return
    try:
        before, after = (
            evaluator.report(each, evaluator.decide(each, [call])[0]) for each in ({}, values)
        )
    except InputError:
        return
    if in_ranges is None and first_fault(before, next(iter(operator.counted.values()))):
        return  # The guessed shapes may not belong together.
    old, new = before.estimate, after.estimate
    if old and new and new.time_us > old.time_us * _MUCH_SLOWER:
        yield (
            f"A smaller call, {call.summary}, would go from {old.time_us:.2f} us to "
            f"{new.time_us:.2f} us. If such calls matter, add one to the cases."
        )


def _about_scratch(operator: UserOperator, values: Values) -> Iterator[str]:
    """Warn if less UB is free. Calls of the vendor's library use the free UB for temporary data."""
    evaluator = operator.evaluator
    for before in operator.counted.values():
        lines = (*before.estimate.lines, *before.estimate.unpriced) if before.estimate else ()
        calls = {each.call for each in lines if each.pipe == "vector"}
        known = {name: find_instruction(operator.chip, name) for name in sorted(calls)}
        if not (names := [name for name, api in known.items() if api is None or api.is_library]):
            continue
        after = evaluator.report(values, evaluator.decide(values, [before.case])[0])
        for old, new in zip(before.budgets, after.budgets, strict=False):
            if new.used_bytes > old.used_bytes:
                yield (
                    f"{new.usable_bytes - new.used_bytes} B of UB are left free, down from "
                    f"{old.usable_bytes - old.used_bytes} B. Check that this is enough temporary "
                    f"space for {', '.join(names)}, unless you pass a temporary buffer to the "
                    "call."
                )
                return


def _why_no_change(operator: UserOperator, trials: Sequence[Trial]) -> str:
    if not operator.variables:
        return (
            "No constant seems to set a tile size, a number of buffers or a number of cores. "
            "Name the constants to vary with --vary."
        )
    reasons = [each.infeasible for each in trials[1:] if each.infeasible]
    text = f"No feasible trial saves more than {WORTH_A_CHANGE - 1:.0%}."
    if reasons:
        kinds = Counter(re.sub(r"\d+", "", each) for each in reasons)
        commonest = max(reasons, key=lambda each: kinds[re.sub(r"\d+", "", each)])
        text += (
            f" {len(reasons)} of {len(trials)} trials were infeasible. The most common reason: "
            f"{commonest}"
        )
    return text
