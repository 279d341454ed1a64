"""`tilewright lint`"""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from app.cli.errors import UsageError
from app.cli.options import ForceOption, ServerOption, ShowNotesOption
from tilewright.limits import MAX_JOBS


class ReportFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


def _option(name: str, metavar: str, text: str, **more: Any) -> Any:
    return Option(name, metavar=metavar, help=text, show_default=False, **more)


def lint(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Tiling files, kernel source, operators, or folders to search."),
    ],
    chip: Annotated[
        str | None,
        _option(
            "--chip",
            "CHIP",
            "The chip for kernel source, and for entries that name no chip.",
            envvar="TILEWRIGHT_CHIP",
        ),
    ] = None,
    values: Annotated[
        list[str] | None,
        _option(
            "--value",
            "NAME=VALUE",
            "A run-time value for kernel source: a number, a type, a list (1,2,8) or a range "
            "(1..4096).",
        ),
    ] = None,
    output: Annotated[ReportFormat, Option("--format", case_sensitive=False)] = ReportFormat.TEXT,
    show_notes: ShowNotesOption = False,
    select: Annotated[
        list[str] | None,
        _option("--select", "RULES", "Check only these rules or levels (error, warning, note)."),
    ] = None,
    ignore: Annotated[
        list[str] | None, _option("--ignore", "RULES", "Do not check these rules.")
    ] = None,
    fail_on: Annotated[
        str | None,
        _option(
            "--fail-on",
            "LEVEL",
            "The lowest level that fails the run: error (default), warning, note or never.",
        ),
    ] = None,
    fail_on_incomplete: Annotated[
        bool, Option("--fail-on-incomplete", help="Fail if some code or shapes were not checked.")
    ] = False,
    run_host: Annotated[
        bool,
        Option(
            "--run-host",
            help="Compile each operator's op_host, and run it for the shapes in its ranges file.",
        ),
    ] = False,
    max_slowdown: Annotated[
        str | None,
        _option(
            "--max-slowdown",
            "PERCENT",
            "Fail if a tiling is more than this much slower than the best.",
        ),
    ] = None,
    min_saving: Annotated[
        str | None,
        _option("--min-saving", "PERCENT", "The smallest saving that gives a warning. Default: 5."),
    ] = None,
    baseline: Annotated[
        Path | None,
        _option("--baseline", "FILE", "Do not report the findings that this file records."),
    ] = None,
    write_baseline: Annotated[
        Path | None,
        _option(
            "--write-baseline", "FILE", "Record the current findings in this file, and do not fail."
        ),
    ] = None,
    force: ForceOption = False,
    fix: Annotated[bool, Option("--fix", help="Apply the safe fixes.")] = False,
    diff: Annotated[bool, Option("--diff", help="Print the fixes, and change no file.")] = False,
    unsafe: Annotated[bool, Option("--unsafe-fixes", help="Include the unsafe fixes too.")] = False,
    config: Annotated[
        Path | None,
        _option(
            "--config", "FILE", "Use this settings file instead of the nearest tilewright.toml."
        ),
    ] = None,
    server: ServerOption = None,
    jobs: Annotated[
        int | None,
        Option(
            "--jobs",
            "-j",
            metavar="N",
            min=1,
            max=MAX_JOBS,
            envvar="TILEWRIGHT_JOBS",
            help="Use at most this many processors. Default: all of them.",
            show_default=False,
        ),
    ] = None,
    no_cache: Annotated[
        bool,
        Option(
            "--no-cache",
            envvar="TILEWRIGHT_NO_CACHE",
            help="Check everything again, and store no results.",
        ),
    ] = False,
    cache_dir: Annotated[
        Path | None,
        _option(
            "--cache-dir",
            "FOLDER",
            "Keep results and host builds here. Default: TILEWRIGHT_CACHE_DIR, or else "
            ".tilewright_cache for results.",
        ),
    ] = None,
    no_progress: Annotated[
        bool,
        Option(
            "--no-progress",
            envvar="TILEWRIGHT_NO_PROGRESS",
            help="Do not show the progress of a long run.",
        ),
    ] = False,
) -> None:
    """Check tiling files, Ascend C source and operators for errors and performance problems."""
    from app.cli import lint_endings
    from app.cli.lint_checkers import Checker
    from tilewright.linter import (
        Config,
        check_baseline_output,
        find_batches,
        fixed,
        outcome_of,
        parse_values,
        saved,
    )
    from tilewright.ranges import operator_search

    if write_baseline and (fix or diff):
        raise UsageError("--write-baseline cannot be combined with --fix or --diff")
    if write_baseline:
        check_baseline_output(write_baseline, force=force)
    given = {
        "chip": chip,
        "values": parse_values(values or []),
        "select": select,
        "ignore": ignore,
        "fail_on": fail_on,
        "fail_on_incomplete": fail_on_incomplete,
        "max_slowdown": max_slowdown,
        "min_saving": min_saving,
        "baseline": baseline,
    }
    flags = {key: value for key, value in given.items() if value}
    flags_config = Config.model_validate(flags | ({"baseline": None} if write_baseline else {}))
    check = Checker(server, run_host, jobs, not no_cache, cache_dir, not no_progress)
    batches = find_batches(paths, flags_config, config, operator_search(run_host))
    found = list(map(outcome_of, batches, check.check_all(batches)))
    if write_baseline:
        raise typer.Exit(lint_endings.record_baseline(found, write_baseline))
    left = [fixed(outcome, check, unsafe=unsafe) for outcome in found] if fix or diff else found
    if diff:
        raise typer.Exit(lint_endings.show_diff(found, left))
    left = [saved(before, after, check) for before, after in zip(found, left, strict=True)]
    lint_endings.show_fixed(found, left)
    raise typer.Exit(lint_endings.show_report(left, output, show_notes=show_notes))
