"""The entry point: gathers the commands, and turns bad input into a message and status 2."""

from __future__ import annotations

import importlib
import pkgutil
import sys

import typer

from app.cli import commands


def build() -> typer.Typer:
    cli = typer.Typer(
        name="tilewright",
        help="Tilings, copy parameters and lint for Ascend NPU kernels.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    cli.callback()(lambda: None)
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        cli.command(found.name)(getattr(module, found.name))
    return cli


def main(arguments: list[str] | None = None) -> None:
    try:
        build()(arguments, prog_name="tilewright")
    except (ValueError, OSError) as error:
        from app.problems import describe

        print(f"error: {describe(error)}", file=sys.stderr)
        raise SystemExit(2) from None
