"""`tilewright calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import (
    ChipOption,
    ForceOption,
    Format,
    FormatOption,
    RunHostOption,
    local_chip,
    print_json,
)


def calibrate(
    runs: Annotated[
        list[Path],
        typer.Argument(help="Files of measured runs, with one JSON object on each line."),
    ],
    chip: ChipOption,
    out: Annotated[
        Path,
        typer.Option(help="The chip profile to write, as DIR/NAME.toml. The chip is called NAME."),
    ],
    run_host: RunHostOption = False,
    force: ForceOption = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Fit a chip profile to runs from your own card."""
    from app.cli.hardware_views import show_calibration
    from cost_model.calibration import fit_profile
    from tilewright.files import write_atomically
    from tilewright.hardware import OperatorSummaries, check_profile_output, read_all_runs

    check_profile_output(out, force=force)
    measured = [run for path in runs for run in read_all_runs(path)]
    card = local_chip(chip)
    summaries = OperatorSummaries(card, measured, run_host=run_host)
    profile, report = fit_profile(card, measured, summaries)
    write_atomically(out, profile.as_toml().encode())
    if output is Format.JSON:
        print_json(report)
    else:
        show_calibration(report, out)
