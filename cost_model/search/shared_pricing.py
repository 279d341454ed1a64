"""Price the batches of one search, and work out only once what several of them share."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num, Truth, never
from cost_model.passes import bypass_check, legal, placed, split_vector_calls
from cost_model.pricing import (
    Computing,
    Copying,
    Counts,
    Traffic,
    computing_of,
    copying_of,
    total_of,
    with_placement,
)
from cost_model.program import Program, Purpose
from cost_model.records import changed
from cost_model.search.bypass import suits_bypass
from cost_model.search.lowering import lowered
from cost_model.tiling import Candidates
from cost_model.workloads import Operator


class Priced(NamedTuple):
    time_us: Num
    allowed: Truth
    """Which candidates may be recommended."""
    program: Program
    """For its loop nest and its calls only. It does not have all the settings of the batch."""
    traffic: Traffic
    bank_conflicts_us: Num
    frees_early: bool


class SharedPricing:
    """Batches with the same tiles and cores make the same calls, so one of them is lowered.

    Their other settings change only a part of the price. `buffers` changes the addresses, and so
    the bank conflicts. `l2_bypass`, `core_order` and warm inputs change the time of the copies.
    """

    def __init__(self, chip: Chip, workload: Operator) -> None:
        self._chip, self._workload = chip, workload
        self._known: dict[Hashable, _Calls] = {}

    def price(self, candidates: Candidates, *, warm: bool, judge_bypass: bool) -> Priced | None:
        """None if no candidate is allowed."""
        chip, bypass = self._chip, candidates.l2_bypass
        if not bypass_check(chip, l2_bypass=bypass).ok:
            return None
        common = changed(candidates, buffers=2, l2_bypass=False, core_order="staggered")
        if (calls := self._known.get(key := common.key())) is None:
            calls = self._known[key] = _Calls(chip, self._workload, common)
        placement = calls.placement(candidates.buffers)
        if never(allowed := placement.allowed):
            return None
        reads = calls.reads(candidates.core_order, warm=warm, bypass=bypass)
        if judge_bypass and bypass and never(allowed := allowed & reads.suit_bypass):
            return None
        traffic = _joined(reads.traffic, placement.traffic)
        total = total_of(chip, traffic, reads.copying, placement.computing)
        conflicts_us = sum([each.bank_conflicts_us for each in placement.computing])
        frees_early = total.cores[0].frees_early
        return Priced(total.time_us, allowed, calls.program, traffic, conflicts_us, frees_early)


def _joined(reads: Traffic, placed: Traffic) -> Traffic:
    partners = tuple(map(_joined, reads.partners, placed.partners))
    return changed(reads, steps=placed.steps, sets=placed.sets, partners=partners)


class _Counted:
    """A program is counted only when some candidate fits."""

    def __init__(self, chip: Chip, program: Program) -> None:
        self._chip, self._program = chip, program
        self._by_order: dict[str, Traffic] = {}

    @cached_property
    def _counts(self) -> Counts:
        return Counts(self._chip, self._program)

    def in_order(self, core_order: str) -> Traffic:
        if core_order not in self._by_order:
            self._by_order[core_order] = self._counts.traffic(may_stagger=core_order != "same")
        return self._by_order[core_order]

    def in_any_order(self) -> Traffic:
        return self.in_order(next(iter(self._by_order), "same"))


class _Placement:
    """The calls with one count of buffers."""

    def __init__(self, chip: Chip, program: Program, counted: _Counted) -> None:
        self._chip, self._program, self._counted = chip, program, counted
        self.allowed = legal(program, Purpose.RECOMMEND)

    @cached_property
    def traffic(self) -> Traffic:
        return with_placement(self._counted.in_any_order(), self._program)

    @cached_property
    def computing(self) -> list[Computing]:
        return computing_of(self._chip, self.traffic)


class _Reads:
    """The calls with one use of L2."""

    def __init__(self, chip: Chip, traffic: Traffic) -> None:
        self._chip, self.traffic = chip, traffic

    @cached_property
    def suit_bypass(self) -> Truth:
        return suits_bypass(self._chip, self.traffic)

    @cached_property
    def copying(self) -> Copying:
        return copying_of(self._chip, self.traffic)


class _Calls:
    """The calls of some tiles and cores, with each part of their price that was asked for."""

    def __init__(self, chip: Chip, workload: Operator, candidates: Candidates) -> None:
        self._chip, self._candidates = chip, candidates
        self._has_buffers = "buffers" in workload.tiling_keys()
        self.program = split_vector_calls(lowered(chip, workload, candidates))
        self._counted = _Counted(chip, self.program)
        self._placements: dict[int, _Placement] = {}
        self._reads: dict[Hashable, _Reads] = {}

    def placement(self, sets: int) -> _Placement:
        if sets not in self._placements:
            program, candidates = self.program, self._candidates
            if sets != candidates.buffers and self._has_buffers:
                buffers = (b._replace(sets=sets) if b.sets > 1 else b for b in program.buffers)
                program = program._replace(buffers=tuple(buffers))
            spread = candidates.avoid_bank_conflicts
            program = placed(self._chip, program, candidates.ub_offsets, spread=spread)
            self._placements[sets] = _Placement(self._chip, program, self._counted)
        return self._placements[sets]

    def reads(self, core_order: str, *, warm: bool, bypass: bool) -> _Reads:
        if (key := (core_order, warm, bypass)) not in self._reads:
            first, *partners = (
                changed(group, warm=warm, l2_bypass=bypass)
                for group in self._counted.in_order(core_order).groups
            )
            self._reads[key] = _Reads(self._chip, changed(first, partners=tuple(partners)))
        return self._reads[key]
