"""`tilewright review`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ChipOption, EncodingOption, RunHostOption, local_chip, option
from tilewright.limits import DEFAULT_REVIEW_TRIALS, DEFAULT_SEARCHES, MAX_TRIALS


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
        Cache,
        typer.Option(
            case_sensitive=False,
            help="Assume that the inputs are in L2 (warm), or that they are not (cold).",
        ),
    ] = Cache.COLD,
    workload: Annotated[
        str | None, typer.Option(help="The workload of the profile's only kernel, as JSON.")
    ] = None,
    max_searches: Annotated[
        int,
        typer.Option(
            min=0,
            help="The largest number of different workloads to search. The longest come first.",
        ),
    ] = DEFAULT_SEARCHES,
    operators: Annotated[
        list[str] | None,
        option(
            "--operator", "[TYPE=]FOLDER", "Predict the rows of your own operator from its source."
        ),
    ] = None,
    run_host: RunHostOption = False,
    trials: Annotated[
        int,
        typer.Option(
            min=0, max=MAX_TRIALS, help="The number of `optimize` trials for each --operator."
        ),
    ] = DEFAULT_REVIEW_TRIALS,
    encoding: EncodingOption = "utf-8",
    output: Annotated[
        ReviewFormat, typer.Option("--format", case_sensitive=False)
    ] = ReviewFormat.TEXT,
) -> None:
    """Rank the kernels of an msprof profile by the time that a better tiling could save."""
    from app.cli import review_views
    from app.cli.tables import with_progress
    from tilewright.inputs import parse_json
    from tilewright.profiling import open_review

    with open_review(
        local_chip(chip),
        chip,
        cache=cache.value,
        workload=parse_json(workload) if workload else None,
        max_searches=max_searches,
        encoding=encoding,
        operators=operators or (),
        run_host=run_host,
        trials=trials,
    ) as job:
        summary = job.run(profiles, lambda kinds: with_progress(kinds, "Searching"))
        if output is ReviewFormat.JSON:
            review_views.print_review_json(summary, job.rows_as_json())
        elif output is ReviewFormat.CSV:
            review_views.print_review_csv(summary)
        else:
            review_views.show_review(summary)
