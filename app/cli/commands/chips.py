"""`tilewright chips`."""

from typing import Annotated

import typer

from app.cli.options import (
    Format,
    FormatOption,
    ServerOption,
    local_chip,
    local_profiles,
    print_json,
)


def chips(
    chip: Annotated[
        str | None, typer.Argument(help="Show this chip's constants and their sources.")
    ] = None,
    server: ServerOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """List the chips, or show what is known about one."""
    from app.cli.model_views import show_chips, show_constants
    from cost_model.chips import find_chip
    from cost_model.requests import ChipList, list_chips, summarise_chip

    if server:
        from app.client import Client

        known = {each.name: each for each in Client(server).chips().chips}
        names = [chip if chip in known else find_chip(chip).name] if chip else list(known)
        listing = ChipList(chips=tuple(known[name] for name in names))
    else:
        listing = (
            ChipList(chips=(summarise_chip(local_chip(chip)),))
            if chip
            else list_chips(local_profiles())
        )
    if output is Format.JSON:
        print_json(listing)
    elif chip:
        show_constants(listing.chips[0])
    else:
        show_chips(listing)
