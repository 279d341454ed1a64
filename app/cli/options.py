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
        "--chip",
        envvar="TILEWRIGHT_CHIP",
        help="The chip, such as 910b2 or 950pr, or a chip profile file.",
    ),
]
DTypeOption = Annotated[
    str, typer.Option("--dtype", help="The element type, in any common spelling.")
]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace an output file even if it contains something else.")
]
EncodingOption = Annotated[
    str, typer.Option("--encoding", help="The encoding of the input file, such as gbk or utf-16.")
]
ShowProgramOption = Annotated[
    bool, typer.Option("--show-program", help="Print the kernel's buffers, loops and calls.")
]
RunHostOption = Annotated[
    bool,
    typer.Option(
        "--run-host", help="Compile op_host and run it. The code runs with your permissions."
    ),
]
IncludeOption = Annotated[
    list[Path] | None,
    typer.Option("--include", "-I", metavar="FOLDER", help="Also search this folder for headers."),
]
DefinesOption = Annotated[
    list[str] | None, typer.Option("--define", "-D", metavar="NAME[=VALUE]", help="Define a macro.")
]
OpOption = Annotated[
    str | None,
    typer.Option("--op", metavar="TYPE", help="The operator type, if op_host defines several."),
]
LinkOption = Annotated[
    str | None,
    typer.Option("--link", help="The link between the cards, for remote_gm. Default: hccs."),
]
ShowNotesOption = Annotated[
    bool, typer.Option("--show-notes", help="List the notes too. By default they are only counted.")
]
ServerOption = Annotated[
    str | None,
    typer.Option(
        "--server",
        envvar="TILEWRIGHT_SERVER",
        help="Send the request to the Tilewright service at this URL.",
    ),
]


def option(names: str, metavar: str, text: str) -> Any:
    return typer.Option(*names.split(), metavar=metavar, help=text, show_default=False)


_Texts = list[str] | None
InputsOption = Annotated[
    _Texts,
    option(
        "--input --shape",
        "TENSOR",
        "An input, such as 64,4096:half, or `none`. Give it once for each input.",
    ),
]
OutputsOption = Annotated[
    _Texts,
    option(
        "--output", "TENSOR", "An output. If there is no InferShape, give it once for each output."
    ),
]
TensorTypeOption = Annotated[
    str | None, option("--dtype", "TYPE", "The type of the tensors that are given without one.")
]
AttrsOption = Annotated[_Texts, option("--attr", "NAME=VALUE", "An attribute of the operator.")]
CasesOption = Annotated[
    Path | None, option("--cases", "FILE", "A JSON Lines file with one case on each line.")
]
ValuesOption = Annotated[
    _Texts,
    option(
        "--value", "NAME=VALUE", "A run-time value for the kernel. It replaces the host's value."
    ),
]


def local_chip(spelling: str) -> Chip:
    """Return the chip that `--chip` names: a profile file, a profile in `TILEWRIGHT_CHIPS`, or a
    built-in chip.
    """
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
