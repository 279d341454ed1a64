"""The entry point: gathers the commands, and turns bad input into a message and status 2."""

from __future__ import annotations

import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer

from app.cli import commands


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tilewright {version('tilewright')}")
        raise typer.Exit


def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def build() -> typer.Typer:
    cli = typer.Typer(
        name="tilewright",
        help="Tilings, copy parameters and lint for Ascend NPU kernels.",
        no_args_is_help=True,
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
    )
    cli.callback()(_common_options)
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        cli.command(found.name)(getattr(module, found.name))
    return cli


def main(arguments: list[str] | None = None) -> None:
    # We multiply no large matrices, and a pool of BLAS threads costs start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show every name.
    try:
        build()(arguments, prog_name="tilewright")
    except (ValueError, OSError) as error:
        from tilewright.inputs import describe

        print(f"error: {describe(error)}", file=sys.stderr)
        raise SystemExit(2) from None
