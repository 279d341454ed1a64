"""`tilewright capability`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ChipOption, ForceOption, Format, FormatOption, local_chip, print_json


def capability(
    chip: ChipOption,
    runs: Annotated[
        list[Path] | None,
        typer.Option(help="Measured runs from `bench`. A figure that has no run is predicted."),
    ] = None,
    plots: Annotated[
        Path | None, typer.Option(help="Write bandwidth.png and roofline.png to this folder.")
    ] = None,
    force: ForceOption = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show a card's bandwidth and compute rates, each marked as measured or predicted."""
    from app.cli.hardware_views import show_capability
    from cost_model.errors import InputError
    from tilewright.hardware import capability_of, check_plots_output, read_runs

    if plots:
        check_plots_output(plots, force=force)
    report = capability_of(
        local_chip(chip), [run for path in runs or () for run in read_runs(path)]
    )
    if output is Format.JSON:
        print_json(report)
    else:
        show_capability(report)
    if plots:
        try:
            from tilewright.hardware import write_plots
        except ModuleNotFoundError:
            advice = "needs matplotlib; install tilewright with its `plots` extra"
            raise InputError("--plots", f"{advice}, or run: pip install matplotlib") from None
        typer.echo(f"Wrote {' and '.join(map(str, write_plots(report, plots)))}", err=True)
