"""Rank a profile's kernels by the time that a better tiling could save.

Rows are read once and stored on disk. Only the totals of each kind of kernel stay in memory. Each
distinct workload is searched once, starting with those that took longest.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from pydantic import ValidationError

from cost_model import Estimate, Tiling, estimate
from cost_model.answers import best_tiling, faults_of
from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.schema import Model, omitted
from cost_model.workloads import AnyOperator, Workload
from tilewright.inputs import DEFAULT_ENCODING
from tilewright.profiling import advice, hf32
from tilewright.profiling.columns import Reading
from tilewright.profiling.msprof import KernelSignature, ProfiledKernel, read_kernels
from tilewright.profiling.operators import Mapped, map_kernel
from tilewright.profiling.own_times import KindOfKernel
from tilewright.profiling.tensors import UnmappedError

if TYPE_CHECKING:
    from tilewright.profiling.own_operators import OwnOperators

MAX_KINDS = 20_000
_REST = KernelSignature("(other kinds)")
_THROUGH_L2 = Tiling(l2_bypass=False)
"""Bypassing L2 only delays write-back until the next kernel, so it saves nothing over a profile."""


class Kind(Model):
    """Kernels with the same operator, shapes, types and formats. Times are per call."""

    rank: int
    name: str
    """The name of the first kernel of this kind."""
    op: str
    shapes: str
    calls: int
    total_us: float
    time_us: float | None
    best_us: float | None = None
    saving_us: float | None = None
    """The total saving over all calls."""
    busiest_pipe: str | None
    busiest_share: float | None
    not_modelled: str | None = None
    assumed: str | None = None
    evidence: str | None = None
    next_step: str
    command: str | None = None
    workload: Workload | None = None
    tiling: Tiling | None = None
    operator: str | None = omitted(
        "The folder of your own operator, if this kernel was matched to it."
    )
    predicted_us: float | None = omitted(
        "The predicted time of that operator's source, with no change."
    )
    optimized_us: float | None = omitted(
        "The predicted time of that source, with the constants that `optimize` found."
    )
    not_predicted: str | None = omitted()


class ReviewSummary(Model):
    chip: str
    rows: int
    modelled_rows: int
    total_us: float
    modelled_us: float
    saving_us: float
    searches: int
    notes: tuple[str, ...]
    ranking: tuple[Kind, ...]


@dataclass(slots=True)
class _Tally:
    number: int
    first: ProfiledKernel
    calls: int = 0
    timed_calls: int = 0
    total_us: float = 0.0
    pipes_us: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, kernel: ProfiledKernel) -> None:
        self.calls += 1
        if kernel.time_us is not None:
            self.timed_calls += 1
            self.total_us += kernel.time_us
            for pipe, busy_us in kernel.pipes_us.items():
                self.pipes_us[pipe] += busy_us


@dataclass
class Review:
    """`spool` is an empty scratch file. `workload` describes a kernel that has no shapes."""

    chip: Chip
    chip_spelling: str
    spool: IO[str]
    most_searches: int
    cache: str = "cold"
    workload: AnyOperator | None = None
    encoding: str = DEFAULT_ENCODING
    own: OwnOperators | None = None
    _searched: dict[tuple[str, bool], tuple[Tiling, Estimate]] = field(default_factory=dict)
    _kinds: dict[int, Kind] = field(default_factory=dict)

    def run(
        self, paths: Sequence[Path], track: Callable[[list[Any]], Iterable[Any]] = iter
    ) -> ReviewSummary:
        reading = Reading(self.encoding)
        tallies = self._tally(kernel for path in paths for kernel in read_kernels(path, reading))
        if self.workload and len(tallies) > 1:
            message = f"describes one kernel, but the profile has {len(tallies)} kinds"
            raise InputError("--workload", message)
        tallies.sort(key=lambda tally: -tally.total_us)
        kinds = {tally.number: self._judge(tally) for tally in track(tallies)}
        if self.own:
            rows = {each.number: KindOfKernel(each.first.signature, each.calls) for each in tallies}
            for number, times in self.own.times(rows).items():
                kinds[number] = kinds[number].model_copy(update=times._asdict())
            reading.notes += self.own.notes
        ranked = sorted(kinds.items(), key=lambda entry: _priority(entry[1]))
        self._kinds = {
            n: kind.model_copy(update={"rank": r}) for r, (n, kind) in enumerate(ranked, 1)
        }
        modelled = [kind for kind in kinds.values() if kind.best_us is not None]
        return ReviewSummary(
            chip=self.chip.name,
            rows=sum(kind.calls for kind in kinds.values()),
            modelled_rows=sum(kind.calls for kind in modelled),
            total_us=sum(kind.total_us for kind in kinds.values()),
            modelled_us=sum(kind.total_us for kind in modelled),
            saving_us=sum(kind.saving_us or 0 for kind in modelled),
            searches=len(self._searched),
            notes=(*self.chip.assumptions, *reading.notes, *self._notes(tallies)),
            ranking=tuple(self._kinds.values()),
        )

    def rows_as_json(self) -> Iterator[str]:
        """After `run`: one object per row, in the profile's order."""
        shared = {"best_us", "rank", "not_modelled", "predicted_us", "optimized_us"}
        ends = {
            str(number): json.dumps(kind.model_dump(include=shared)).removeprefix("{")
            for number, kind in self._kinds.items()
        }
        self.spool.seek(0)
        for line in self.spool:
            number, time_us, name = line[:-1].split(" ", 2)
            yield f'{{"name": {name}, "time_us": {time_us}, {ends[number]}'

    def _tally(self, kernels: Iterable[ProfiledKernel]) -> list[_Tally]:
        tallies: dict[KernelSignature, _Tally] = {}
        for kernel in kernels:
            key = kernel.signature
            if key not in tallies:
                key = key if len(tallies) < MAX_KINDS else _REST
                tallies.setdefault(key, _Tally(len(tallies), kernel._replace(signature=key)))
            tally = tallies[key]
            tally.add(kernel)
            time_us = "null" if kernel.time_us is None else kernel.time_us
            self.spool.write(f"{tally.number} {time_us} {json.dumps(kernel.name)}\n")
        return list(tallies.values())

    def _judge(self, tally: _Tally) -> Kind:
        kernel = tally.first
        time_us = tally.total_us / tally.timed_calls if tally.timed_calls else None
        pipe = max(tally.pipes_us, key=tally.pipes_us.__getitem__, default=None)
        share = tally.pipes_us[pipe] / tally.total_us if pipe and tally.total_us else None
        steps = [*advice.from_pipes(pipe, share), *advice.from_cores(kernel.figures)]
        verdict: dict[str, Any]
        try:
            workload, assumed = self._mapped(kernel.signature)
            is_hf32 = hf32.applies(kernel.signature, workload, self.chip)
            tiling, best = self._best(workload, is_hf32)
        except (UnmappedError, InputError, ValidationError) as error:
            verdict = {"not_modelled": _reason(error)}
        else:
            if time_us is not None:
                cores = kernel.cores_of_kind(cube=workload.on_cube())
                first = advice.from_model(time_us, cores, tiling, best)
                steps = [first, *steps] if advice.worth_retiling(time_us, best) else [first]
            verdict = {
                "best_us": best.time_us,
                "saving_us": max(tally.total_us - best.time_us * tally.timed_calls, 0.0),
                "assumed": assumed or None,
                "evidence": best.evidence,
                "command": advice.recommend_command(workload, self.chip_spelling),
                "workload": workload,
                "tiling": tiling,
            }
            if is_hf32:
                verdict |= {
                    "assumed": "; ".join(filter(None, (assumed, hf32.ASSUMED))),
                    "evidence": "inferred" if best.evidence == "measured" else best.evidence,
                    "command": None,  # `recommend` would price it as plain float32.
                }
        return Kind(
            rank=0,
            name=kernel.name,
            op=kernel.signature.op,
            shapes=kernel.signature.input_shapes.strip('"'),
            calls=tally.calls,
            total_us=tally.total_us,
            time_us=time_us,
            busiest_pipe=pipe,
            busiest_share=share,
            next_step=" ".join(steps),
            **verdict,
        )

    def _mapped(self, signature: KernelSignature) -> Mapped:
        if signature is _REST:
            raise UnmappedError(
                f"the profile has more than the limit of {MAX_KINDS} kinds of kernel; split it"
            )
        return Mapped(self.workload, "") if self.workload else map_kernel(signature, self.cache)

    def _best(self, workload: AnyOperator, is_hf32: bool) -> tuple[Tiling, Estimate]:
        key = workload.model_dump_json(), is_hf32
        if key not in self._searched:
            if len(self._searched) >= self.most_searches:
                raise UnmappedError("not searched; increase --max-searches")
            chip = hf32.in_hf32_mode(self.chip) if is_hf32 else self.chip
            tiling = best_tiling(chip, workload, _THROUGH_L2)
            self._searched[key] = tiling, estimate(chip, workload, tiling)
        return self._searched[key]

    def _notes(self, tallies: list[_Tally]) -> Iterator[str]:
        kernels = [tally.first for tally in tallies]
        if not kernels:
            yield "The profile has a header and no rows."
            return
        if not self.workload and not any(each.signature.input_shapes for each in kernels):
            yield (
                "The profile has no shapes. Record it at level 1 or above, or describe a single "
                "kernel with --workload."
            )
        if not any(tally.pipes_us for tally in tallies):
            yield "The profile has no pipe times. Record it with --aic-metrics=PipeUtilization."
        for clock in {each.clock_mhz for each in kernels} - {None, self.chip.clock_mhz}:
            yield f"The card ran at {clock:g} MHz; the model assumes {self.chip.clock_mhz:g}."
        if self._searched and not self.workload:
            yield f"Best times are predictions for {self.cache} inputs (see --cache)."


def _priority(kind: Kind) -> tuple[bool, float, float]:
    return kind.saving_us is None, -(kind.saving_us or 0), -kind.total_us


def _reason(error: ValueError) -> str:
    if isinstance(error, ValidationError):
        return faults_of(error)[0].msg
    return error.message if isinstance(error, InputError) else str(error)
