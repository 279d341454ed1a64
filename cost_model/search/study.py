"""Optuna chooses structures; each trial prices its whole grid at once."""

from __future__ import annotations

import itertools
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cost_model.chips import Chip
from cost_model.search.batches import Batch, price_batch
from cost_model.search.lowering import SharedLowering
from cost_model.search.plainness import tolerated_us
from cost_model.tiling import Candidates
from cost_model.workloads import Operator, Space, Structure

TRIALS = 24
_SEED = 0
_STUDY_NAME = "tilewright-search"
_REFINED_STRUCTURES = 3
_WORTH_REFINING = 1.15
"""A coarse grid is not expected to miss its structure's best by more than this factor."""
_REFINEMENTS = 6
_PROGRESS = 0.998

_Price = Callable[[Structure, Candidates], Batch]


def search(chip: Chip, workload: Operator, space: Space) -> list[Batch]:
    """Every batch priced: a coarse one per structure tried, then fine ones round the best."""
    batches: list[Batch] = []
    lowering = SharedLowering(chip, workload)
    may_choose_bypass = len(space.choices["l2_bypass"]) > 1

    def price(structure: Structure, candidates: Candidates) -> Batch:
        batch = price_batch(
            chip, workload, structure, candidates, judge_bypass=may_choose_bypass, lowering=lowering
        )
        batches.append(batch)
        return batch

    _explore(space, price)
    for batch in list(_leaders(batches)):
        if batch.best_us < tolerated_us(_fastest(batches).best_us) * _WORTH_REFINING:
            _refine(space, price, batch)
    if math.isfinite(_fastest(batches).best_us):
        _vary(space, price, _fastest(batches))
    return batches


def _fastest(batches: list[Batch]) -> Batch:
    return min(batches, key=lambda batch: batch.best_us)


def _leaders(batches: list[Batch]) -> Iterator[Batch]:
    """The best few, and the best with each set of extras, since a plainer one may win."""
    seen = set()
    for rank, batch in enumerate(sorted(batches, key=lambda batch: batch.best_us)):
        kind = (batch.extras, batch.structure.get("items"))
        if rank < _REFINED_STRUCTURES or kind not in seen:
            yield batch
        seen.add(kind)


def _refine(space: Space, price: _Price, batch: Batch) -> Batch:
    """Move to the best nearby candidate, for as long as that gains."""
    for _ in range(_REFINEMENTS):
        nearby = price(batch.structure, space.around(batch.structure, batch.best()))
        if not nearby.best_us < batch.best_us * _PROGRESS:
            return _fastest([batch, nearby])
        batch = nearby
    return batch


def _vary(space: Space, price: _Price, batch: Batch) -> None:
    """Carry the best candidate over to similar structures, and go on from one that gains."""
    for structure in space.variants(batch.structure):
        varied = price(structure, space.around(structure, batch.best()))
        if varied.best_us < batch.best_us * _PROGRESS:
            _vary(space, price, _refine(space, price, varied))
            return


def _explore(space: Space, price: _Price) -> None:
    """Every structure, if the budget allows. Otherwise the sampler chooses after the first."""
    import optuna  # It is slow to import.

    choices = space.choices
    distributions: dict[str, optuna.distributions.BaseDistribution] = {
        name: optuna.distributions.IntDistribution(0, len(values) - 1)
        for name, values in choices.items()
        if len(values) > 1
    }
    sampler = optuna.samplers.TPESampler(seed=_SEED, n_startup_trials=0)
    with _without_creation_message(optuna.storages.InMemoryStorage.__module__):
        study = optuna.create_study(sampler=sampler, study_name=_STUDY_NAME)
    starts = list(itertools.product(*(range(len(values)) for values in choices.values())))
    for positions in starts if len(starts) <= TRIALS else starts[:1]:
        study.enqueue_trial(dict(zip(choices, positions, strict=True)))
    times_us: dict[tuple[int, ...], float] = {}
    for _ in range(min(TRIALS, len(starts))):
        trial = study.ask(distributions)
        structure = {name: values[trial.params.get(name, 0)] for name, values in choices.items()}
        positions = _positions(choices, structure)
        if positions not in times_us:
            times_us[positions] = price(structure, space.grid(structure)).best_us
        study.tell(trial, times_us[positions])


@contextmanager
def _without_creation_message(logger_name: str) -> Iterator[None]:
    """Optuna logs each new study. Its log level is the user's, so only our message is dropped."""

    def is_wanted(record: logging.LogRecord) -> bool:
        return _STUDY_NAME not in record.getMessage()

    logger = logging.getLogger(logger_name)
    logger.addFilter(is_wanted)
    try:
        yield
    finally:
        logger.removeFilter(is_wanted)


def _positions(choices: dict[str, tuple[object, ...]], structure: Structure) -> tuple[int, ...]:
    return tuple(values.index(structure[name]) for name, values in choices.items())
