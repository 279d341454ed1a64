"""`tilewright optimize`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from app.cli.options import (
    AttrsOption,
    CasesOption,
    ChipOption,
    DefinesOption,
    ForceOption,
    Format,
    FormatOption,
    IncludeOption,
    InputsOption,
    OpOption,
    OutputsOption,
    RunHostOption,
    TensorTypeOption,
    ValuesOption,
    local_chip,
    print_json,
)
from tilewright.limits import DEFAULT_TRIALS, MAX_TRIALS


def optimize(
    path: Annotated[Path, typer.Argument(help="An operator's folder, or kernel source.")],
    chip: ChipOption,
    cases: CasesOption = None,
    inputs: InputsOption = None,
    outputs: OutputsOption = None,
    dtype: TensorTypeOption = None,
    attrs: AttrsOption = None,
    run_host: RunHostOption = False,
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUES",
            help="A constant to vary, with its values: A,B or LOW..HIGH[:STEP]. Default: the "
            "constants that seem to set the tiling.",
        ),
    ] = None,
    trials: Annotated[
        int, Option(min=1, max=MAX_TRIALS, help="The total number of trials in the study.")
    ] = DEFAULT_TRIALS,
    seed: Annotated[int, Option(min=0, help="The random seed of the sampler.")] = 0,
    study: Annotated[
        str | None,
        Option(metavar="FILE", help="Store the trials in this file, and resume from them."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the diff to this file.")
    ] = None,
    apply: Annotated[
        bool, Option("--apply", help="Apply the diff to the operator's files.")
    ] = False,
    force: ForceOption = False,
    include_dirs: IncludeOption = None,
    defines: DefinesOption = None,
    op: OpOption = None,
    values: ValuesOption = None,
    quiet: Annotated[
        bool, Option("--quiet", "-q", help="Do not print a line for each trial.")
    ] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Search an operator's constants for the values that make its cases fastest."""
    from app.cli.inspect_requests import given_cases, naming_places
    from app.cli.optimize_views import show_optimization, show_progress
    from tilewright.diffs import check_diff_output
    from tilewright.files import check_distinct, check_writable, write_atomically
    from tilewright.inspection import HostOptions, read_operator
    from tilewright.linter import parse_values
    from tilewright.optimizer import Job, Options
    from tilewright.study_storage import journal_path

    journal = None if study is None else journal_path(study)
    check_distinct({"--out": out, "--study": journal})
    if journal:
        check_writable(journal)
    if out:
        check_diff_output(out, force=force)
    files = read_operator(path, include_dirs or ())
    placed = given_cases(cases, inputs, outputs, attrs, dtype, files)
    host = HostOptions(run_host, include_dirs or (), defines or (), op)
    options = Options(host, parse_values(values or []), vary or (), trials, seed, study)
    with naming_places(list(placed)):
        progress = (lambda line: None) if quiet else show_progress
        job = Job(local_chip(chip), files, list(placed.values()), options, progress)
    if apply:
        job.check_writable()
    reply = job.run()
    if out:
        write_atomically(out, reply.diff.encode(reply.diff_encoding))
    if apply:
        job.apply()
    if output is Format.JSON:
        print_json(reply)
    else:
        show_optimization(reply, applied=apply, out=out)
    raise typer.Exit(int(bool(reply.best.infeasible)))
