"""Predict the time of a change to a legal tiling. The speed rules use this."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import ValidationError

import cost_model
from cost_model.answers import best_tiling, duration
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from cost_model.passes import cores_of
from cost_model.pricing import ALL_REAL, Effects, Stream, derive, price
from cost_model.program import Program
from cost_model.search import TIE, resolve_tiling, suits_bypass, tiling_of
from cost_model.tiling import Tiling, defaults
from tilewright.linter.findings import Severity
from tilewright.linter.tilings.cases import TilingCase
from tilewright.linter.tilings.issue import Issue
from tilewright.linter.tilings.repair import changed
from tilewright.linter.tilings.rewrite import described

Change = Mapping[str, Any]
"""New values for keys of a Tiling. None removes a key."""

_OTHERS_IDEAL = Effects(l2=0, alignment=0, address_conflicts=0, bank_conflicts=0)
_DEFAULTS = defaults("buffers", "l2_slices", "core_order", "l2_bypass", "transpose", "pack_rows")


class TimedTiling(NamedTuple):
    tiling: Tiling
    time_us: float


@dataclass(frozen=True)
class Priced:
    """A legal case, and the smallest saving that gives a finding."""

    case: TilingCase
    min_saving_percent: float

    @cached_property
    def estimate(self) -> cost_model.Estimate:
        return cost_model.estimate(self.case.chip, self.case.workload, self.case.tiling)

    @cached_property
    def time_us(self) -> float:
        return time_of(self.case)

    @cached_property
    def tiling(self) -> Tiling:
        """The tiling with all defaults filled in, and its tile limited to the view."""
        return tiling_of(self.case.workload, *self.case.resolved)

    @property
    def program(self) -> Program:
        return self.case.resolved[1]

    @property
    def streams(self) -> tuple[Stream, ...]:
        traffic = derive(self.case.chip, self.program)
        return traffic.loads + traffic.stores

    @property
    def suits_bypass(self) -> bool:
        return bool(suits_bypass(self.case.chip, derive(self.case.chip, self.program)))

    @property
    def tile_key(self) -> str:
        if self.tiling.block_q:
            return "block_q"
        return "single_core" if self.tiling.single_core else "tile"

    @property
    def chip_cores(self) -> int:
        return cores_of(self.case.chip, on_cube=self.program.on_cube)

    @property
    def line_elements(self) -> int:
        return self.case.chip.arch.line_bytes // size_of(self.case.workload.dtype)

    @cached_property
    def best(self) -> TimedTiling | None:
        """The recommendation with the same `l2_bypass`, because bypassing L2 only delays a cost."""
        case = self.case
        # If every core reads everything, the number of cores is a part of the workload.
        cores = case.tiling.cores if self.program.nest.shared else None
        fixed = Tiling(l2_bypass=bool(case.tiling.l2_bypass), cores=cores)
        try:
            best = best_tiling(case.chip, case.workload, fixed)
        except cost_model.InputError:
            # No tiling fits within the stricter limits of a recommendation.
            return None
        return TimedTiling(self._as_terse(best), time_of(replace(case, written=best)))

    def is_worthwhile(self, saving_us: float) -> bool:
        return 100 * saving_us >= self.min_saving_percent * self.time_us

    def saves(self, trial: TimedTiling | None) -> bool:
        return trial is not None and self.is_worthwhile(self.time_us - trial.time_us)

    def term_matters(self, term: str) -> bool:
        """Whether the saving would be worthwhile if this effect were ideal."""
        return self.is_worthwhile(getattr(self.estimate.terms, term).us)

    def note_on(self, term: str) -> str:
        """The model's sentence on an effect, to start a message with."""
        note: str = getattr(self.estimate.terms, term).note
        return note[0].lower() + note[1:].removesuffix(".")

    def fastest(self, changes: Iterable[Change]) -> TimedTiling | None:
        """Return the best of these changes, if it saves enough and the search also finds a faster
        tiling.

        Among equally fast changes the first is chosen, because rules list the smallest change
        first.
        """
        if not self.saves(self.best):
            return None
        trials = [trial for change in changes if (trial := self.tried(change))]
        least_us = min((trial.time_us for trial in trials), default=0.0)
        return next((t for t in trials if t.time_us <= least_us * TIE and self.saves(t)), None)

    def fastest_by_own_effect(self, changes: Iterable[Change]) -> TimedTiling | None:
        """Like `fastest`, but return None if the gain comes only from an effect that has its own
        rule.

        For example, a larger tile may be aligned by chance. So the change must also save time when
        those effects are ideal.
        """
        trial = self.fastest(changes)
        if trial is None:
            return None
        after = replace(self.case, written=trial.tiling)
        before_us, after_us = (time_of(case, _OTHERS_IDEAL) for case in (self.case, after))
        return trial if 100 * (1 - after_us / before_us) >= self.min_saving_percent else None

    @cached_property
    def _broken_rules(self) -> set[str]:
        """The rules that are broken now, also with our own key names, because changes are tried
        with those names.
        """
        case = self.case
        plain = case if case.written is case.tiling else replace(case, written=case.tiling)
        return {issue.rule for issue in (*case.broken, *plain.broken)}

    def tried(self, change: Change) -> TimedTiling | None:
        """Try a change. Return None if it is not valid, or breaks a limit that is met now."""
        try:
            case = self._with(change)
            if not case.runs or any(issue.rule not in self._broken_rules for issue in case.broken):
                return None
            return TimedTiling(case.tiling, time_of(case))
        except (InputError, ValidationError):
            return None

    def spread(self, tiling: Tiling) -> Change:
        """The addresses and the NZ stride that keep a tiling's operands in different banks."""
        workload = self.case.workload
        free = changed(tiling, ub_offsets=None, nz_c0_stride=None)
        resolved = resolve_tiling(self.case.chip, workload, free, spread=True)
        placed = tiling_of(workload, *resolved)
        return placed.model_dump(include={"ub_offsets", "nz_c0_stride"})

    def smaller_tiles(self, shares: Sequence[float]) -> Iterator[tuple[int, ...]]:
        """Yield the tile reduced to each fraction, along its outermost axis that is
        longer than 1.
        """
        tile = self.tiling.tile or ()
        for axis in [axis for axis, size in enumerate(tile) if size > 1][:1]:
            for share in shares:
                size = max(int(tile[axis] * share), 1)
                size = self._on_lines(size) if axis == len(tile) - 1 else size
                yield *tile[:axis], size, *tile[axis + 1 :]

    def merged_views(self, scales: Sequence[int]) -> Iterator[Change]:
        """Merge neighbouring axes, and yield tiles of each multiple of the current size."""
        now = self.tiling
        for view in self.case.workload.views() if now.view and now.tile else ():
            for scale in scales if len(view) < len(now.view or ()) else ():
                left, tile = math.prod(now.tile or ()) * scale, list[int]()
                for size in reversed(view):
                    wanted = max(left, 1) if tile else self._on_lines(left)
                    tile.insert(0, min(wanted, size))
                    left //= tile[0]
                yield {"view": view, "tile": tile}

    def _on_lines(self, elements: int) -> int:
        return elements // self.line_elements * self.line_elements or elements

    def issue(
        self,
        rule: str,
        key: str | None,
        cause: str,
        trial: TimedTiling,
        severity: Severity = "warning",
    ) -> Issue:
        """`key` is the key of the tiling to point at. A note has no fix."""
        case = self.case
        place = case.key(key) if key else ("tiling",)
        found = self.saving(rule, severity, place, cause, trial.time_us)
        keys = case.keys_for(trial.tiling)
        if not case.rewritten(keys).runs:
            # TCubeTiling cannot express it, for example if there are more work items than cores.
            plain = (tiling.model_dump(mode="json") for tiling in (case.tiling, trial.tiling))
            return replace(found, help=described(*plain))
        change = described(case.keys_for(case.tiling), keys)
        return replace(found, help=change, corrected_keys=keys if severity == "warning" else None)

    def saving(
        self, rule: str, severity: Severity, key: tuple[str | int, ...], cause: str, time_us: float
    ) -> Issue:
        percent = 100 * (self.time_us - time_us) / self.time_us
        saving_us = round(self.time_us - time_us, 3)  # Clients show it beside the message.
        gain = (
            f"the change saves {duration(saving_us)} ({percent:.0f}% of {duration(self.time_us)})"
        )
        message = f"{cause}; {gain}"
        return Issue(rule, severity, key, message, "", saving_us, round(percent, 3))

    def _with(self, change: Change) -> TilingCase:
        """Apply a change. New sizes need new addresses, which avoid bank conflicts if the old ones
        did.
        """
        old = self.case.tiling
        tiling = changed(old, **change)
        placed = old.model_dump(include={"ub_offsets", "nz_c0_stride"}).keys() - change.keys()
        if placed and change.keys() & {"view", "tile", "buffers", "reduce_splits"}:
            tiling = changed(tiling, **dict.fromkeys(placed))
            if not self.term_matters("bank_conflicts"):
                tiling = changed(tiling, **self.spread(tiling))
        return replace(self.case, written=tiling)

    def _as_terse(self, tiling: Tiling) -> Tiling:
        """Leave out the defaults that the user left out."""
        usual = _DEFAULTS | {"view": self.case.workload.default_view()}
        unsaid = [
            key
            for key, value in usual.items()
            if getattr(tiling, key) == value and getattr(self.case.tiling, key) is None
        ]
        return changed(tiling, **dict.fromkeys(unsaid))


def time_of(case: TilingCase, effects: Effects = ALL_REAL) -> float:
    return float(price(case.chip, derive(case.chip, case.resolved[1]), effects).time_us)
