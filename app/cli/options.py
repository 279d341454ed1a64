"""Options that several commands share, and what they resolve to."""

from __future__ import annotations

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from pydantic import BaseModel

    from cost_model.chips import Chip


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False)]
ChipOption = Annotated[
    str,
    typer.Option(
        "--chip", envvar="TILEWRIGHT_CHIP", help="Such as 910b2 or 950pr, or a chip profile file."
    ),
]
DTypeOption = Annotated[str, typer.Option("--dtype", help="Element type, in any common spelling.")]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace an output file that holds something else.")
]
EncodingOption = Annotated[
    str, typer.Option("--encoding", help="Of the file that is read, such as gbk or utf-16.")
]
ShowProgramOption = Annotated[
    bool, typer.Option("--show-program", help="Print the kernel's buffers, loops and calls.")
]
RunHostOption = Annotated[
    bool, typer.Option("--run-host", help="Compile op_host, and run it with your rights.")
]
IncludeOption = Annotated[
    list[Path] | None,
    typer.Option("--include", "-I", metavar="FOLDER", help="Look for headers here too."),
]
DefinesOption = Annotated[
    list[str] | None, typer.Option("--define", "-D", metavar="NAME[=VALUE]", help="Define a macro.")
]
OpOption = Annotated[
    str | None, typer.Option("--op", metavar="TYPE", help="If op_host defines several.")
]
LinkOption = Annotated[
    str | None,
    typer.Option("--link", help="Between the cards, for remote_gm: hccs (default)."),
]
ShowNotesOption = Annotated[
    bool, typer.Option("--show-notes", help="List the notes too. By default they are counted.")
]
ServerOption = Annotated[
    str | None,
    typer.Option("--server", envvar="TILEWRIGHT_SERVER", help="Ask this service instead."),
]


def option(names: str, metavar: str, text: str) -> Any:
    return typer.Option(*names.split(), metavar=metavar, help=text, show_default=False)


_Texts = list[str] | None
InputsOption = Annotated[
    _Texts, option("--input --shape", "TENSOR", "Once for each input: 64,4096:half, or none.")
]
OutputsOption = Annotated[
    _Texts, option("--output", "TENSOR", "Once for each output, if InferShape is missing.")
]
TensorTypeOption = Annotated[str | None, option("--dtype", "TYPE", "For tensors that name none.")]
AttrsOption = Annotated[_Texts, option("--attr", "NAME=VALUE", "An attribute.")]
CasesOption = Annotated[
    Path | None, option("--cases", "FILE", "JSON Lines with one case on each line.")
]
ValuesOption = Annotated[
    _Texts, option("--value", "NAME=VALUE", "For the kernel; it replaces the host's value.")
]


def local_chip(spelling: str) -> Chip:
    """What `--chip` names: a profile file, one in `TILEWRIGHT_CHIPS`, or a shipped part."""
    from tilewright.inputs import is_profile_file, read_chip

    return read_chip(spelling, () if is_profile_file(spelling) else local_profiles())


def local_profiles() -> tuple[Chip, ...]:
    """The chips in the directory that `TILEWRIGHT_CHIPS` names."""
    if not (directory := os.environ.get("TILEWRIGHT_CHIPS")):
        return ()
    from cost_model.chips import load_profiles

    return load_profiles(directory)


def print_json(reply: BaseModel) -> None:
    """Print a reply with the keys that its route gives."""
    print(reply.model_dump_json(indent=2))
