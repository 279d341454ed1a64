"""`tilewright copy`."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

from app.cli.options import (
    ChipOption,
    DTypeOption,
    Format,
    FormatOption,
    LinkOption,
    ServerOption,
    print_json,
)


class Language(StrEnum):
    ASCEND_C = "ascend-c"
    TIK = "tik"
    ASC_STL = "asc-stl"


def copy(
    chip: ChipOption,
    dtype: DTypeOption,
    shape: Annotated[str, typer.Option(help="The shape of the GM tensor, such as 1024,1000.")],
    src: Annotated[
        str | None, typer.Option(help="The source: gm (default), remote_gm, ub or l1.")
    ] = None,
    dst: Annotated[
        str | None, typer.Option(help="The destination: ub (default), l1, gm or remote_gm.")
    ] = None,
    start: Annotated[
        str | None, typer.Option(help="The index of the window's first element.")
    ] = None,
    extent: Annotated[
        str | None, typer.Option(help="The number of elements to copy on each axis.")
    ] = None,
    step: Annotated[
        str | None, typer.Option(help="The step on each axis, as in a numpy slice.")
    ] = None,
    perm: Annotated[
        str | None, typer.Option(help="The order of the axes in the local buffer.")
    ] = None,
    broadcast_to: Annotated[
        str | None, typer.Option(help="The shape to broadcast the window to.")
    ] = None,
    pad_before: Annotated[
        str | None, typer.Option(help="Elements of padding before each local axis.")
    ] = None,
    pad_after: Annotated[
        str | None, typer.Option(help="Elements of padding after each local axis.")
    ] = None,
    pad_value: Annotated[
        str | None, typer.Option(help="The value of the padding. Default: 0.")
    ] = None,
    pad_mode: Annotated[
        str | None, typer.Option(help="The kind of padding: constant (default) or nearest.")
    ] = None,
    layout: Annotated[
        str | None, typer.Option(help="The local format: nd (default) or nz.")
    ] = None,
    nz_c0_stride: Annotated[
        int | None, typer.Option(help="The stride between NZ column groups, in blocks.")
    ] = None,
    local_strides: Annotated[
        str | None, typer.Option(help="The strides that the local buffer must have, in elements.")
    ] = None,
    split: Annotated[
        bool, typer.Option("--split", help="Copy a large window in several chunks.")
    ] = False,
    link: LinkOption = None,
    language: Annotated[Language, typer.Option(case_sensitive=False)] = Language.ASCEND_C,
    output: FormatOption = Format.TEXT,
    server: ServerOption = None,
) -> None:
    """Plan the calls that move a window of a GM tensor to or from UB or L1."""
    options = dict(locals())
    from app.answers import answer_plan
    from app.cli.asking import ask
    from app.cli.copy_views import plan_text
    from cost_model.copies import PlanReply, PlanRequest
    from tilewright.copies import default_route

    given = {key: options[key] for key in PlanRequest.model_fields if options[key] is not None}
    request = PlanRequest.model_validate(given | default_route(src, dst))
    reply = ask(server, "/v1/copies/plan", answer_plan, request, PlanReply)
    if output is Format.JSON:
        print_json(reply)
    else:
        typer.echo(plan_text(reply, language))
