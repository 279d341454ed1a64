"""The entry point: gathers the commands, and turns bad input into a message and status 2."""

from __future__ import annotations

import importlib
import io
import pkgutil
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from app.cli import commands
from app.cli.errors import message_of
from app.process import collect_garbage_late, start_quickly


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Add the value to typer's error.

        Recent versions use pydantic's message, which does not quote it.
        """
        try:
            return super().parse_args(ctx, args)
        except typer.BadParameter as error:
            from pydantic import ValidationError

            from cost_model.answers import faults_of

            if isinstance(error.__cause__, ValidationError):
                error.message = faults_of(error.__cause__)[0].msg
            raise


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


def build(only: str | None = None) -> typer.Typer:
    """If `only` names a command, the others are not imported."""
    cli = typer.Typer(
        name="tilewright",
        help="Tilings, copy parameters and lint for Ascend NPU kernels.",
        no_args_is_help=True,
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
    )
    cli.callback()(_common_options)
    names = [found.name for found in pkgutil.iter_modules(commands.__path__)]
    for name in [only] if only in names else names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        cli.command(name, cls=_Command)(getattr(module, name))
    return cli


def main(arguments: list[str] | None = None) -> None:
    first = next(iter(sys.argv[1:] if arguments is None else arguments), None)
    start_quickly()
    if arguments is None and first != "serve":
        collect_garbage_late()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show every name.
    try:
        build(first)(arguments, prog_name="tilewright")
    except (ValueError, OSError) as error:
        print(message_of(error), file=sys.stderr)
        raise SystemExit(2) from None
