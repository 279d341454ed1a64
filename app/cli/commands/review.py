"""`tilewright review`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ChipOption, EncodingOption, local_chip


class ReviewFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"


class Cache(StrEnum):
    COLD = "cold"
    WARM = "warm"


def review(
    profiles: Annotated[
        list[Path],
        typer.Argument(help="op_summary*.csv, kernel_details.csv, or a folder that msprof wrote."),
    ],
    chip: ChipOption,
    cache: Annotated[
        Cache, typer.Option(case_sensitive=False, help="Whether inputs are taken to be in L2.")
    ] = Cache.COLD,
    workload: Annotated[
        str | None, typer.Option(help="As JSON: what the profile's only kernel does.")
    ] = None,
    max_searches: Annotated[
        int, typer.Option(min=0, help="Distinct workloads to search, longest first.")
    ] = 1000,
    encoding: EncodingOption = "utf-8",
    output: Annotated[
        ReviewFormat, typer.Option("--format", case_sensitive=False)
    ] = ReviewFormat.TEXT,
) -> None:
    """Rank the kernels of an msprof profile by the time that a better tiling could save."""
    import tempfile

    from pydantic import TypeAdapter

    from app.cli import review_views
    from app.cli.tables import with_progress
    from cost_model.workloads import Workload
    from tilewright.profiling import Review

    described = TypeAdapter(Workload).validate_json(workload) if workload else None
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        job = Review(local_chip(chip), chip, spool, max_searches, cache.value, described, encoding)
        summary = job.run(profiles, lambda kinds: with_progress(kinds, "Searching"))
        if output is ReviewFormat.JSON:
            review_views.print_review_json(summary, job.rows_as_json())
        elif output is ReviewFormat.CSV:
            review_views.print_review_csv(summary)
        else:
            review_views.show_review(summary)
