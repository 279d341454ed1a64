"""`tilewright.review`."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import Field, StrictBool

from cost_model import Chip, InputError
from cost_model.answers import (
    WorkloadLike,
    short_errors,
)
from cost_model.schema import AnyCase, Model, Whole, omitted
from cost_model.workloads import Workload
from tilewright.inputs import DEFAULT_ENCODING, ChipLike, Paths, file_errors, read_chip, read_paths
from tilewright.limits import DEFAULT_REVIEW_TRIALS, DEFAULT_SEARCHES, MAX_TRIALS
from tilewright.profiling.review import Review, ReviewSummary


class ReviewedKernel(Model):
    """One row of the profile. `rank` is that of its kind in `ranking`."""

    name: str
    time_us: float | None
    rank: int
    best_us: float | None
    not_modelled: str | None
    predicted_us: float | None = omitted()
    optimized_us: float | None = omitted()


class ProfileReview(ReviewSummary):
    kernels: tuple[ReviewedKernel, ...]


class _Options(Model):
    cache: Annotated[Literal["cold", "warm"], AnyCase]
    workload: Workload | None
    max_searches: Annotated[int, Field(ge=0), Whole]
    encoding: str
    operators: Sequence[str] = ()
    run_host: StrictBool = False
    trials: Annotated[int, Field(ge=0, le=MAX_TRIALS), Whole] = DEFAULT_REVIEW_TRIALS


@file_errors()
def review(
    chip: ChipLike,
    paths: Paths,
    *,
    cache: Literal["cold", "warm"] = "cold",
    workload: WorkloadLike | None = None,
    max_searches: int = DEFAULT_SEARCHES,
    encoding: str = DEFAULT_ENCODING,
    operators: Paths = (),
    run_host: bool = False,
    trials: int = DEFAULT_REVIEW_TRIALS,
) -> ProfileReview:
    """Rank the kernels of an msprof profile by the time that a better tiling could save.

        review("910b2", "kernel_details.csv").ranking

    `paths` are CSV files, or folders that msprof wrote. `workload` describes the only kernel of a
    profile that has no shapes. `operators` are folders of your own operators, whose rows also get
    the time of their source, before and after `trials` of `optimize`. They need `run_host`, which
    compiles and runs their host code.
    """
    if not (profiles := read_paths(paths)):
        raise InputError("paths", "is empty; name a profile")
    with open_review(
        chip,
        cache=cache,
        workload=workload,
        max_searches=max_searches,
        encoding=encoding,
        operators=list(map(str, read_paths(operators, "operators"))),
        run_host=run_host,
        trials=trials,
    ) as job:
        summary = job.run(profiles)
        kernels = tuple(map(ReviewedKernel.model_validate_json, job.rows_as_json()))
    return ProfileReview(**dict(summary), kernels=kernels)


@contextmanager
def open_review(chip: ChipLike, spelling: str | None = None, **options: object) -> Iterator[Review]:
    """A review whose rows are on disk. `spelling` names the chip in the advised commands."""
    with short_errors():
        given = _Options.model_validate(options)
    card = read_chip(chip)
    spelling = spelling or (card.name if isinstance(chip, Chip) else str(chip))
    own = None
    if given.operators:
        from tilewright.profiling.own_operators import OwnOperators  # It loads the reader.

        if not given.run_host:
            raise InputError("operators", "need --run-host, which compiles and runs their op_host")
        own = OwnOperators(card, given.operators, given.trials, given.cache)
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        yield Review(
            card,
            spelling,
            spool,
            given.max_searches,
            given.cache,
            given.workload,
            given.encoding,
            own,
        )
