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
    from cost_model.answers import ChipList, list_chips, summarise_chip
    from cost_model.chips import find_chip
    from cost_model.errors import InputError

    if server:
        from app.client import Client

        with Client(server) as client:
            known = {each.name: each for each in client.chips().chips}
        names = [chip if chip in known else find_chip(chip).name] if chip else list(known)
        if missing := set(names) - known.keys():
            offered = ", ".join(known)
            raise InputError("chip", f"the service has no {missing.pop()}; choose from {offered}")
        listing = ChipList(chips=tuple(known[name] for name in names))
    elif chip:
        listing = ChipList(chips=(summarise_chip(local_chip(chip)),))
    else:
        listing = list_chips(local_profiles())
    if output is Format.JSON:
        print_json(listing)
    elif chip:
        show_constants(listing.chips[0])
    else:
        show_chips(listing)
