"""`tilewright calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ChipOption, Format, FormatOption, local_chip, print_json


def calibrate(
    runs: Annotated[list[Path], typer.Argument(help="Measured runs, one JSON object a line.")],
    chip: ChipOption,
    out: Annotated[
        Path, typer.Option(help="The profile to write, as DIR/NAME.toml. The chip is called NAME.")
    ],
    output: FormatOption = Format.TEXT,
) -> None:
    """Fit a chip profile to runs from your own card."""
    from app.cli.hardware_views import show_calibration
    from app.files import write_atomically
    from app.hardware.runs_file import read_runs
    from cost_model.calibration import user_fit
    from cost_model.chips.profiles import SUFFIX
    from cost_model.errors import InputError

    if out.suffix.lower() != SUFFIX:
        raise InputError("--out", f"{out} must end in {SUFFIX}, as in chips/my-card{SUFFIX}")
    measured = [run for path in runs for run in read_runs(path)]
    profile, report = user_fit.calibrate(local_chip(chip), measured)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, profile.as_toml().encode())
    if output is Format.JSON:
        print_json(report)
    else:
        show_calibration(report, out)
