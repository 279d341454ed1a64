"""The fit behind the shipped constants: which runs it reads, and what may move."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from cost_model.calibration.fitting import Case, Fit, Parameter
from cost_model.calibration.runs import Run, published_runs, suspect_groups
from cost_model.chips import Chip, find_chip
from cost_model.chips.catalog import cost_specs
from cost_model.chips.costs import Costs

_NOISE = {"vendor": 0.025, "field": 0.1}
_VENDOR_MATMUL_NOISE = 0.06
"""The Matmul library takes decisions of its own, which a tiling does not record."""
_RUNS_FOR_OWN_VALUES = 5
_AUTHOR_SPREAD = 0.25


@cache
def unfitted(name: str) -> Chip:
    """A chip with the constants as they are believed before any fit."""
    chip = find_chip(name)
    costs = Costs(**{key: spec.start_for(chip.arch.id) for key, spec in cost_specs().items()})
    return chip.model_copy(update={"costs": costs})


def cases_of(runs: Iterable[Run]) -> list[Case]:
    return [Case.of(run, unfitted(run.chip), _noise(run)) for run in runs if run.tiling]


def _noise(run: Run) -> float:
    return max(_NOISE[run.set], _VENDOR_MATMUL_NOISE * (run.workload.op == "matmul"))


def published_cases() -> list[Case]:
    """Every run with a known tiling that is not suspect."""
    suspect = suspect_groups()
    return cases_of(run for run in published_runs() if run.group not in suspect)


def parameters_for(cases: Sequence[Case]) -> list[Parameter]:
    """One per constant and scope, and a fixed overhead for each third party's kernels."""
    architectures = sorted({case.chip.arch.id for case in cases})
    parts = sorted(_streamed_parts(cases))
    parameters = []
    for name, spec in cost_specs().items():
        if spec.fit == "shared":
            parameters.append(Parameter({name: 1}, spec.spread))
        if spec.fit in ("architecture", "part"):
            parameters += [_scoped(name, spec.spread, scope) for scope in architectures]
        if spec.fit == "part":
            # From below, since a capacity that is too large for every run has no slope.
            own = [_scoped(name, spec.part_spread, scope) for scope in parts]
            parameters += [replace(each, start=-each.spread) for each in own]
    authors = sorted({_author(case.run) for case in cases if case.run.set == "field"})
    return parameters + list(map(_overhead, authors))


def _streamed_parts(cases: Sequence[Case]) -> dict[str, Chip]:
    """The parts that get values of their own. The vendor's parts stand for their architectures.

    Only vector kernels count, since a matmul hides the memory's rate.
    """
    reference = {case.chip.name for case in cases if case.run.set == "vendor"}
    runs = Counter(case.chip for case in cases if not case.run.workload.on_cube())
    return {
        chip.name: chip
        for chip, count in runs.items()
        if count >= _RUNS_FOR_OWN_VALUES and chip.name not in reference
    }


def _scoped(name: str, spread: float, scope: str) -> Parameter:
    return Parameter({name: 1}, spread, lambda chip, _: scope in (chip.arch.id, chip.name))


def _overhead(author: str) -> Parameter:
    """It keeps one author's habits from bending the constants, and is no part of a prediction."""
    return Parameter(
        {"launch_us": 1}, _AUTHOR_SPREAD, lambda _, run: run is not None and _author(run) == author
    )


def _author(run: Run) -> str:
    return run.id.partition("-")[0]


def fitted_costs(fitted: Fit, cases: Sequence[Case]) -> dict[str, dict[str, float]]:
    """The fitted constants by scope, as `fitted.toml` holds them."""
    parts = _streamed_parts(cases)
    unnamed = {case.chip.arch.id: case.chip.model_copy(update={"name": ""}) for case in cases}
    scopes = [
        ("shared", cases[0].chip, ("shared",)),
        *((scope, chip, ("architecture", "part")) for scope, chip in sorted(unnamed.items())),
        *((scope, chip, ("part",)) for scope, chip in sorted(parts.items())),
    ]
    return {
        scope: {
            name: float(f"{value:.4g}")
            for name, value in vars(fitted.apply(chip).costs).items()
            if cost_specs()[name].fit in kinds
        }
        for scope, chip, kinds in scopes
    }
