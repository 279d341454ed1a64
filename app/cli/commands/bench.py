"""`tilewright bench`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ForceOption, Format, FormatOption, local_chip, print_json


def bench(
    folder: Annotated[Path, typer.Argument(help="The folder for the benchmark suite.")],
    chip: Annotated[
        str | None, typer.Option(envvar="TILEWRIGHT_CHIP", help="The chip, such as 910b2 or 950pr.")
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Write only the benchmarks that help calibration most.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(
            help="Write only this family: copy, vector, reduce, stride, indexed, pipeline or cube."
        ),
    ] = None,
    collect: Annotated[
        bool, typer.Option("--collect", help="Read the suite's profiles, and write runs.jsonl.")
    ] = False,
    force: ForceOption = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write microbenchmarks to run on your card, or collect their results."""
    from app.cli.hardware_views import show_collected, show_suite
    from app.cli.tables import with_progress
    from tilewright.hardware import check_unused, collect_runs, plan_suite, write_suite

    if collect:
        collected = collect_runs(folder, force=force)
        return print_json(collected) if output is Format.JSON else show_collected(collected)
    if chip is None:
        raise typer.BadParameter("is needed to write a suite", param_hint="--chip")
    check_unused(folder, force=force)
    card = local_chip(chip)
    families = [name.strip().lower() for names in only or () for name in names.split(",")]
    suite = plan_suite(
        card, families, quick=quick, track=lambda each: with_progress(each, "Tiling")
    )
    write_suite(card, suite, folder)
    return print_json(suite) if output is Format.JSON else show_suite(suite, folder)
