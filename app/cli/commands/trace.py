"""`tilewright trace`."""

from __future__ import annotations

import json
from typing import Annotated, Any

import typer

from app.cli.errors import UsageError
from app.cli.options import (
    ChipOption,
    DTypeOption,
    Format,
    FormatOption,
    LinkOption,
    ServerOption,
    print_json,
)


def trace(
    api: Annotated[
        str, typer.Argument(help="The copy API, such as DataCopyPad or 'DataCopy(Nd2NzParams)'.")
    ],
    fields: Annotated[
        list[str], typer.Argument(help="Its parameters, such as blockLen=47 or loopSize=[8,2].")
    ],
    chip: ChipOption,
    dtype: DTypeOption,
    src: Annotated[
        str | None, typer.Option(help="The source memory: gm (default), ub, l1 or l0c.")
    ] = None,
    dst: Annotated[
        str | None, typer.Option(help="The destination memory. Default for a load: ub.")
    ] = None,
    link: LinkOption = None,
    output: FormatOption = Format.TEXT,
    server: ServerOption = None,
) -> None:
    """Show what one copy call moves and fills, or which rule it breaks."""
    from app.cli.asking import ask
    from app.cli.copy_views import trace_text
    from cost_model.copies import TraceReply, TraceRequest, trace_copy
    from tilewright.copies import default_route

    call = {"chip": chip, "api": api, "dtype": dtype, "params": _params(fields), "link": link}
    request = TraceRequest.model_validate(call | default_route(src, dst))
    reply = ask(server, "/v1/copies/trace", trace_copy, request, TraceReply)
    if output is Format.JSON:
        print_json(reply)
    else:
        typer.echo(trace_text(request, reply))


def _params(fields: list[str]) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for field in fields:
        name, equals, text = (part.strip() for part in field.rstrip(",;").partition("="))
        if not equals:
            raise UsageError(f"{field[:80]!r} is not NAME=VALUE, such as blockLen=47")
        if name in params:
            raise UsageError(f"{name[:80]} is given twice; keep one")
        params[name] = _value(text)
    return params


def _value(text: str) -> Any:
    """Parse JSON, a list with no brackets, a number in another base, or a word such as Compact."""
    for candidate in (text, text.lower(), f"[{text.strip('(){}')}]"):
        try:
            return json.loads(candidate)
        except (ValueError, RecursionError):
            continue
    try:
        return int(text, 0)
    except ValueError:
        return text
