"""`tilewright inspect`"""

from __future__ import annotations

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from app.cli.errors import UsageError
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
    ServerOption,
    ShowNotesOption,
    TensorTypeOption,
    ValuesOption,
    local_chip,
    option,
    print_json,
)


class FailOn(StrEnum):
    """Each level includes those before it."""

    NEVER = "never"
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


def inspect(
    path: Annotated[Path, typer.Argument(help="An operator's folder, or kernel source.")],
    chip: ChipOption,
    inputs: InputsOption = None,
    outputs: OutputsOption = None,
    dtype: TensorTypeOption = None,
    attrs: AttrsOption = None,
    cases: CasesOption = None,
    run_host: RunHostOption = False,
    include_dirs: IncludeOption = None,
    defines: DefinesOption = None,
    op: OpOption = None,
    values: ValuesOption = None,
    save: Annotated[
        Path | None,
        option("--save", "FILE", "Save the cases, with the results of the tiling function."),
    ] = None,
    workload: Annotated[
        str | None,
        option(
            "--workload",
            "OP",
            "Compare with our best tiling for this workload: an op, a formula or JSON.",
        ),
    ] = None,
    trace: Annotated[
        Path | None, option("--trace", "FILE", "Save the timelines as a Chrome trace.")
    ] = None,
    force: ForceOption = False,
    fail_on: Annotated[FailOn, Option(case_sensitive=False)] = FailOn.ERROR,
    fail_on_incomplete: Annotated[
        bool, Option("--fail-on-incomplete", help="Fail if some code was not evaluated.")
    ] = False,
    show_notes: ShowNotesOption = False,
    server: ServerOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show an operator's TilingData, findings and predicted time for a shape."""
    from app.cli.inspect_requests import given_cases, inspect_remotely, naming_places, recommender
    from app.cli.inspect_views import show_inspection
    from tilewright.files import check_distinct
    from tilewright.inspection import (
        HostOptions,
        check_cases_output,
        check_trace_output,
        prepare,
        read_operator,
        save_cases,
        save_trace,
        with_best,
        workload_keys,
    )
    from tilewright.linter import FAILING_SEVERITIES, parse_values

    if save:
        check_cases_output(save, force=force)
    if trace:
        check_trace_output(trace, force=force)
    check_distinct({"--save": save, "--trace": trace})
    named = None if workload is None else workload_keys(workload)
    operator = read_operator(path, include_dirs or ())
    placed = given_cases(cases, inputs, outputs, attrs, dtype, operator)
    if save and not (run_host or (placed and all(case.host for case in placed.values()))):
        raise UsageError("--save needs --run-host, or cases that have `host`")
    host = HostOptions(run_host, include_dirs or (), defines or (), op)
    with naming_places(list(placed)):
        prepared = prepare(
            partial(local_chip, chip),
            operator,
            list(placed.values()),
            parse_values(values or []),
            host,
        )
        if save:
            save_cases(save, prepared.cases, force=force)
        reply = (
            inspect_remotely(prepared, chip, server)
            if server
            else prepared.inspect(local_chip(chip))
        )
    if named is not None:
        reply = with_best(reply, named, recommender(chip, server))
    if output is Format.JSON:
        print_json(reply)
    else:
        show_inspection(reply, operator.files, show_notes=show_notes or fail_on is FailOn.NOTE)
    if trace:
        save_trace(trace, reply)
    failing = FAILING_SEVERITIES[fail_on]
    has_findings = any(f.severity in failing for case in reply.cases for f in case.findings)
    raise typer.Exit(
        int(has_findings or (fail_on_incomplete and any(c.is_unchecked for c in reply.cases)))
    )
