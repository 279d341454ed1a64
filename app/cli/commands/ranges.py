"""`tilewright ranges`"""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from app.cli.errors import UsageError
from app.cli.options import (
    ChipOption,
    DefinesOption,
    ForceOption,
    Format,
    FormatOption,
    IncludeOption,
    OpOption,
    RunHostOption,
    local_chip,
)


def ranges(
    path: Annotated[Path, typer.Argument(help="An operator's folder, with op_host in it.")],
    chip: ChipOption,
    run_host: RunHostOption = False,
    include_dirs: IncludeOption = None,
    defines: DefinesOption = None,
    op: OpOption = None,
    out: Annotated[
        Path | None,
        Option(help="The file to write. Default: tilewright-ranges.yaml in the operator's folder."),
    ] = None,
    force: ForceOption = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write an operator's first ranges file, for `lint --run-host`, from its OpDef."""
    from tilewright.files import check_output, write_atomically
    from tilewright.host import build_host
    from tilewright.inputs import printable
    from tilewright.inspection import read_operator
    from tilewright.linter import RANGES_NAMES, ranges_files
    from tilewright.ranges import starter_file

    if not run_host:
        raise UsageError("reading the OpDef needs op_host to be compiled and run; add --run-host")
    folder = read_operator(path).folder
    out = out or next(iter(ranges_files(folder)), folder / RANGES_NAMES[0])
    check_output(out, "empty", lambda _: False, force=force)
    if out.suffix.lower() == ".json":
        raise UsageError(f"{out}: this command writes YAML; name another file with --out")
    folders = include_dirs or []
    host = build_host(folder, local_chip(chip), op=op, include_dirs=folders, defines=defines or ())
    relative = [Path(os.path.relpath(each, folder)).as_posix() for each in folders]
    build = {"op": op, "include_dirs": relative, "defines": defines}
    starter = starter_file(host, {key: value for key, value in build.items() if value})
    write_atomically(out, starter.text.encode())
    notes = [*host.notes, *starter.doubts]
    if out.resolve() not in [(folder / name).resolve() for name in RANGES_NAMES]:
        notes.append(f"Lint reads this file only as {folder / RANGES_NAMES[0]}. Move it there.")
    if output is Format.JSON:
        print(json.dumps({"path": str(out), "notes": notes}, indent=2))
        return
    command = shlex.join(["tilewright", "lint", str(folder), "--chip", chip, "--run-host"])
    done = f"Wrote {out}. Correct its shapes, then run `{command}`."
    for remark in (*notes, done):
        typer.echo(printable(remark), err=True)
