"""The Optuna sampler. It takes steps from the best trial so far, and uses TPE when no step helps.

Forty trials are too few for TPE alone. The time is fairly smooth in the logarithm of each constant,
but most values are illegal: a tile must be aligned, and a count must divide a length. So the first
steps are large and go to round numbers. They become smaller when they stop saving time.
"""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from tilewright.optimizer.variables import Point, Variable

_FACTORS = (4.0, 2.0, 1.4, 1.2)
_PAIR_FACTOR = 2.0
_PAIRS_PER_VARIABLE = 3
_GAIN = 0.998
_TPE_TRIES = 3
_RANDOM_TRIES = 10_000

_Move = Mapping[int, int]
"""A direction, 1 or -1, for the index of each variable that moves."""


def distributions_of(variables: Sequence[Variable]) -> dict[str, BaseDistribution]:
    """Return Optuna's distributions.

    A parameter is the index of a value in the list of its variable.
    """
    return {each.label: IntDistribution(0, len(each.values) - 1) for each in variables}


def point_of(variables: Sequence[Variable], params: Mapping[str, Any]) -> Point:
    return tuple(each.values[params.get(each.label, 0)] for each in variables)


def params_of(variables: Sequence[Variable], point: Point) -> dict[str, int]:
    return {each.label: each.values.index(v) for each, v in zip(variables, point, strict=True)}


class StepSampler(BaseSampler):
    """The sampler keeps no state, so a resumed study continues as if it had not stopped.

    An infeasible trial has an infinite value. A point that has a trial is not proposed again.
    """

    def __init__(self, variables: Sequence[Variable], seed: int = 0) -> None:
        self._variables, self._seed = variables, seed

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return distributions_of(self._variables)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        done = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        times = {point_of(self._variables, each.params): each.values[0] for each in done}
        seed = (self._seed * 100_003 + len(times)) % 2**32
        points = itertools.chain(
            _next_steps(self._variables, times),
            self._from_tpe(study, trial, seed),
            self._at_random(seed),
        )
        current = tuple(each.current for each in self._variables)
        return params_of(self._variables, next((p for p in points if p not in times), current))

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        raise NotImplementedError("every parameter is in the relative search space")

    def _from_tpe(self, study: Study, trial: FrozenTrial, seed: int) -> Iterator[Point]:
        tpe, space = TPESampler(seed=seed), distributions_of(self._variables)
        for _ in range(_TPE_TRIES):
            params = {
                name: tpe.sample_independent(study, trial, name, distribution)
                for name, distribution in space.items()
                if not distribution.single()
            }
            yield point_of(self._variables, params)

    def _at_random(self, seed: int) -> Iterator[Point]:
        chance = random.Random(seed)
        for _ in range(_RANDOM_TRIES):
            yield tuple(chance.choice(each.values) for each in self._variables)


class _UntriedError(Exception):
    """Ends the replay of the steps at the first point that has no trial yet."""


def _next_steps(variables: Sequence[Variable], times: Mapping[Point, float]) -> Iterator[Point]:
    """The steps from the current values, and then those from a better point that TPE has found."""
    try:
        _Descent(variables, times, tuple(each.current for each in variables)).run(_FACTORS)
        _Descent(variables, times, min(times, key=times.__getitem__)).run(_FACTORS[1:])
    except _UntriedError as untried:
        yield untried.args[0]


class _Descent:
    def __init__(
        self, variables: Sequence[Variable], times: Mapping[Point, float], start: Point
    ) -> None:
        self._variables, self._times, self._best = variables, times, start
        self._idle: set[int] = set()
        """Variables whose last steps changed nothing. Smaller steps are not tried for them."""

    def run(self, factors: Sequence[float]) -> None:
        self._time(self._best)
        for index, variable in enumerate(self._variables):
            if variable.likely is not None:
                self._go_to((*self._best[:index], variable.likely, *self._best[index + 1 :]))
        for factor in factors:
            while self._sweep(factor) or (factor == _PAIR_FACTOR and self._move_a_pair()):
                pass

    def _time(self, point: Point) -> float:
        if point not in self._times:
            raise _UntriedError(point)
        return self._times[point]

    def _go_to(self, point: Point) -> bool:
        gains = self._time(point) < self._time(self._best) * _GAIN
        self._best = point if gains else self._best
        return gains

    def _sweep(self, factor: float) -> bool:
        start = self._best
        for index in range(len(self._variables)):
            if index in self._idle and factor != _FACTORS[0]:
                continue
            is_flat = self._is_flat(index, 1, factor)
            gains = any(self._follow({index: side}, factor) for side in (1, -1))
            self._idle.discard(index)
            if not gains and is_flat and self._is_flat(index, -1, factor):
                self._idle.add(index)
        return self._best != start

    def _is_flat(self, index: int, side: int, factor: float) -> bool:
        return self._time(self._moved(self._best, {index: side}, factor)) == self._time(self._best)

    def _follow(self, move: _Move, factor: float) -> bool:
        """Repeat a move while it saves time. If it changes nothing, also try a much larger move."""
        start = self._best
        while self._go_to(point := self._moved(self._best, move, factor)):
            pass
        if self._best == start and factor == _FACTORS[0] and self._time(point) == self._time(start):
            self._go_to(self._moved(point, move, factor**2))
        return self._best != start

    def _move_a_pair(self) -> bool:
        """Change two constants together.

        A second buffer may need a smaller tile, and two constants may have to stay equal.
        """
        pairs = sorted(self._pairs(), key=lambda entry: entry[0])
        moves = list(dict.fromkeys(tuple(sorted(move.items())) for _, move in pairs))
        tried = moves[: _PAIRS_PER_VARIABLE * len(self._variables)]
        return any(self._follow(dict(move), _PAIR_FACTOR) for move in tried)

    def _pairs(self) -> Iterator[tuple[int, _Move]]:
        """Yield pairs of a step that is infeasible alone and another step.

        The lowest rank is tried first.
        """
        best, indices = self._best, range(len(self._variables))
        steps = [
            (index, side)
            for index, side in itertools.product(indices, (1, -1))
            if self._moved(best, {index: side}, _PAIR_FACTOR) != best
        ]
        for (one, side), (other, other_side) in itertools.permutations(steps, 2):
            alone = self._times.get(self._moved(best, {one: side}, _PAIR_FACTOR))
            if one != other and alone == math.inf:
                are_tied = best[one] == best[other] and side == other_side
                rank = 0 if are_tied else 1 if side > other_side else 2
                yield rank, {one: side, other: other_side}

    def _moved(self, point: Point, move: _Move, factor: float) -> Point:
        return tuple(
            _step(each.values, value, factor ** move[index]) if index in move else value
            for index, (each, value) in enumerate(zip(self._variables, point, strict=True))
        )


@lru_cache(maxsize=1024)
def _step(values: tuple[int, ...], value: int, factor: float) -> int:
    """The roundest value near `value * factor`, or `value` itself at the end of its range."""
    beyond = [each for each in values if each != value and (each > value) == (factor > 1)]

    def rank(each: int) -> tuple[int, float]:
        distance = abs(math.log(max(each, 0.5) / (max(value, 0.5) * factor)))
        is_near = distance <= abs(math.log(factor)) / 3
        return -(each & -each) * is_near, distance

    return min(beyond, key=rank, default=value)
