"""The fit of the shipped constants: which runs it reads, and which constants it may change."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from cost_model.calibration.fitting import AnyCase, Fit, LoweredRun, Parameter
from cost_model.calibration.runs import PublishedRun, Run, SourceRun, published_runs, suspect_groups
from cost_model.chips import Chip, Costs, CostSpec, CostTables, StageName, cost_specs, find_chip
from cost_model.workloads import Attention

_NOISE = {"vendor": 0.025, "field": 0.1, "library": 0.1}
_LIBRARY_EVENTS_NOISE = 0.2
"""Device events also time the gaps between kernels, and one source gives most of these runs."""
_VENDOR_MATMUL_NOISE = 0.06
"""The Matmul library makes its own decisions, which a tiling does not record."""
_RUNS_FOR_OWN_VALUES = 5
_AUTHOR_SPREADS = {"launch_us": 0.25, "cube_launch_us": 2.0}
"""Matmul kernels differ far more in their fixed overhead than vector kernels do."""
_OWN_KERNEL_SPREAD = 2.0


@cache
def unfitted(name: str) -> Chip:
    """A chip with the starting values of the constants, before any fit."""
    chip = find_chip(name)
    costs = Costs(**{key: spec.start_for(chip.arch.id) for key, spec in cost_specs().items()})
    return chip.model_copy(update={"costs": costs})


def cases_of(runs: Iterable[PublishedRun]) -> list[LoweredRun]:
    return [
        LoweredRun.of(run.model_copy(update={"tiling": tiling}), unfitted(run.chip), _noise(run))
        for run in runs
        if (tiling := run.tiling or run.assumed_tiling)
    ]


def _noise(run: PublishedRun) -> float:
    if run.set == "library" and run.timing == "events":
        return _LIBRARY_EVENTS_NOISE
    return max(_NOISE[run.set], _VENDOR_MATMUL_NOISE * (run.workload.op == "matmul"))


def published_cases() -> list[LoweredRun]:
    """Every run with a known or an assumed tiling that is not suspect."""
    suspect = suspect_groups()
    return cases_of(run for run in published_runs() if run.group not in suspect)


def specs_of(stage: StageName) -> dict[str, CostSpec]:
    return {name: spec for name, spec in cost_specs().items() if spec.stage == stage}


def parameters_for(
    cases: Sequence[AnyCase],
    random: np.random.Generator | None = None,
    *,
    stage: StageName = "tilings",
) -> list[Parameter]:
    """The parameters of a stage.

    There is one for each constant and scope, and a fixed overhead for each third party's
    kernels. With `random`, the starting values in `costs.toml` are replaced by values drawn
    from the bounds.
    """
    architectures = sorted({case.chip.arch.id for case in cases})
    parts = sorted(_streamed_parts(cases))
    parameters = []
    for name, spec in specs_of(stage).items():
        wide = {}
        if spec.fit == "shared":
            wide = {architectures[0]: Parameter({name: 1}, spec.spread)}
        if spec.fit in ("architecture", "part"):
            wide = {scope: _scoped(name, spec.spread, scope) for scope in architectures}
        parameters += [
            _drawn(each, spec, scope, random) if random else each for scope, each in wide.items()
        ]
        if spec.fit == "part":
            # Start from a low value. If a capacity is too large for every run, the fit sees no
            # slope.
            own = [_scoped(name, spec.part_spread, scope) for scope in parts]
            parameters += [replace(each, start=-each.spread) for each in own]
    field = [case.run for case in cases if isinstance(case, LoweredRun) and case.run.set == "field"]
    parameters += map(_overhead, sorted(set(map(_overhead_of, field))))
    own_kernel = {case.chip.arch.id for case in cases if _is_library_mla_decode(case.run)}
    return parameters + list(map(_mla_decode_overhead, sorted(own_kernel)))


def _drawn(
    parameter: Parameter, spec: CostSpec, architecture: str, random: np.random.Generator
) -> Parameter:
    """The parameter with a log-uniform random start.

    Its prior has the mean and the spread of that distribution.
    """
    low, high = np.log(np.divide(spec.bounds, spec.start_for(architecture)))
    middle, spread = (low + high) / 2, (high - low) / math.sqrt(12)
    return replace(parameter, start=random.uniform(low, high), centre=middle, spread=spread)


def _streamed_parts(cases: Sequence[AnyCase]) -> dict[str, Chip]:
    """The parts that get their own values. The vendor's parts represent their architectures.

    Only vector kernels count, because the time of a matmul does not show the memory's rate.
    """
    reference = {case.chip.name for case in cases if case.run.set == "vendor"}
    runs = Counter(
        case.chip
        for case in cases
        if isinstance(case, LoweredRun) and not case.run.workload.on_cube()
    )
    return {
        chip.name: chip
        for chip, count in runs.items()
        if count >= _RUNS_FOR_OWN_VALUES and chip.name not in reference
    }


def _scoped(name: str, spread: float, scope: str) -> Parameter:
    return Parameter({name: 1}, spread, lambda chip, _: scope in (chip.arch.id, chip.name))


def _overhead(key: tuple[str, str]) -> Parameter:
    """The fixed overhead of one author's kernels.

    It stops one author's coding style from changing the constants, and is not used in
    predictions.
    """
    _, name = key
    return Parameter(
        {name: 1},
        _AUTHOR_SPREADS[name],
        lambda _, run: run is not None and run.set == "field" and _overhead_of(run) == key,
    )


def _is_library_mla_decode(run: Run | SourceRun | None) -> bool:
    if not isinstance(run, Run) or not isinstance(run.workload, Attention):
        return False
    return run.set == "library" and run.workload.shares_kv and run.workload.is_decode


def _mla_decode_overhead(architecture: str) -> Parameter:
    """The fixed overhead of the library's separate kernel for MLA decode.

    That kernel takes about 50 us even for the smallest batch. Like an author's overhead,
    this is not used in predictions.
    """
    return Parameter(
        {"attention_launch_us": 1},
        _OWN_KERNEL_SPREAD,
        lambda chip, run: chip.arch.id == architecture and _is_library_mla_decode(run),
    )


def _overhead_of(run: Run) -> tuple[str, str]:
    """The run's author, and the constant that holds the overhead of such a kernel."""
    return run.id.partition("-")[0], "cube_launch_us" if run.workload.on_cube() else "launch_us"


def fitted_costs(fitted: Fit, cases: Sequence[AnyCase], stage: StageName = "tilings") -> CostTables:
    """The fitted constants of a stage by scope, as `fitted.toml` holds them."""
    specs = specs_of(stage)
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
            if name in specs and specs[name].fit in kinds
        }
        for scope, chip, kinds in scopes
    }
