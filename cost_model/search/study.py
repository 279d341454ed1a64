"""Optuna chooses structures; each trial prices its whole grid at once."""

from __future__ import annotations

import math

import optuna

from cost_model.chips import Chip
from cost_model.search.batches import Batch, price_batch
from cost_model.workloads import Operator, Space, Structure

TRIALS = 24
_SEED = 0
_REFINED_STRUCTURES = 3
_WORTH_REFINING = 1.15
"""A coarse grid is not expected to miss its structure's best by more than this factor."""
_REFINEMENTS = 4
_PROGRESS = 0.999

optuna.logging.set_verbosity(optuna.logging.WARNING)


def search(chip: Chip, workload: Operator, space: Space) -> list[Batch]:
    """Every batch priced: a coarse one per structure tried, then fine ones round the best."""
    batches = sorted(_explore(chip, workload, space), key=lambda batch: batch.best_us)
    best_us = batches[0].best_us
    for batch in batches[:_REFINED_STRUCTURES]:
        for _ in range(_REFINEMENTS):
            if not batch.best_us < best_us * _WORTH_REFINING:
                break
            structure, before_us = batch.structure, batch.best_us
            batch = price_batch(chip, workload, structure, space.around(structure, batch.best()))
            batches.append(batch)
            best_us = min(best_us, batch.best_us)
            if batch.best_us > before_us * _PROGRESS:
                break
    return batches


def _explore(chip: Chip, workload: Operator, space: Space) -> list[Batch]:
    """The space's starts go first. A space within the budget is all starts, and so is exhausted."""
    choices = space.choices
    distributions: dict[str, optuna.distributions.BaseDistribution] = {
        name: optuna.distributions.IntDistribution(0, len(values) - 1)
        for name, values in choices.items()
        if len(values) > 1
    }
    sampler = optuna.samplers.TPESampler(seed=_SEED, n_startup_trials=0)
    study = optuna.create_study(sampler=sampler, study_name="tiling")
    starts = {_positions(choices, start): None for start in space.starts()}
    for positions in starts:
        study.enqueue_trial(dict(zip(choices, positions, strict=True)))
    batches: dict[tuple[int, ...], Batch] = {}
    for _ in range(min(TRIALS, math.prod(map(len, choices.values())))):
        trial = study.ask(distributions)
        structure = {name: values[trial.params.get(name, 0)] for name, values in choices.items()}
        positions = _positions(choices, structure)
        if positions not in batches:
            batches[positions] = price_batch(chip, workload, structure, space.grid(structure))
        study.tell(trial, batches[positions].best_us)
    return list(batches.values())


def _positions(choices: dict[str, tuple[object, ...]], structure: Structure) -> tuple[int, ...]:
    return tuple(values.index(structure[name]) for name, values in choices.items())
