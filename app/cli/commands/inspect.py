"""`tilewright inspect`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ChipOption, Format, FormatOption, local_chip, print_json


def inspect(
    path: Annotated[Path, typer.Argument(help="An operator's folder, or kernel source.")],
    chip: ChipOption,
    cases: Annotated[Path | None, typer.Option("--cases", help="One case on each line.")] = None,
    run_host: Annotated[bool, typer.Option("--run-host", help="Compile and run op_host.")] = False,
    values: Annotated[list[str] | None, typer.Option("--value", metavar="NAME=VALUE")] = None,
    output: FormatOption = Format.JSON,
) -> None:
    """Show what an operator's host decides for a shape, and what its kernel then does."""
    from tilewright.inspection import inspect_path, read_cases
    from tilewright.linter import parse_values

    listed = read_cases(cases) if cases else []
    given = parse_values(values or [])
    reply = inspect_path(local_chip(chip), path, listed, given, run_host=run_host)
    print_json(reply)
    raise typer.Exit(any(f.severity == "error" for case in reply.cases for f in case.findings))
