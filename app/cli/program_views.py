"""`--show-program`: the program of a tiling, as text."""

from __future__ import annotations

import sys

from app.cli.options import Format, local_chip
from cost_model import InputError, Tiling
from cost_model.program import dump_program
from cost_model.search import kernel_program, resolve_tiling
from cost_model.workloads import Operator


def check_local(server: str | None) -> None:
    if server:
        raise InputError(
            "--show-program",
            "cannot be combined with --server or TILEWRIGHT_SERVER, because the service does "
            "not return the program",
        )


def show_priced_program(chip: str, workload: Operator, tiling: Tiling, output: Format) -> None:
    _, program = resolve_tiling(local_chip(chip), workload, tiling)
    _show(f"\nThe program whose time is predicted\n\n{dump_program(program)}", output)


def show_kernel_program(
    chip: str, workload: Operator, tiling: Tiling | None, output: Format
) -> None:
    from tilewright.emitter import completed_tiling

    card = local_chip(chip)
    _, program = resolve_tiling(
        card, workload, completed_tiling(card, workload, tiling or Tiling())
    )
    _show(dump_program(kernel_program(card, workload, program)), output)


def _show(text: str, output: Format) -> None:
    """Print the program.

    With JSON output, use standard error, so that standard output stays valid JSON.
    """
    print(text, file=sys.stderr if output is Format.JSON else sys.stdout)
