"""`tilewright table`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import tilewright
from app.cli.options import ChipOption, ForceOption, Format, FormatOption, local_chip, print_json
from app.cli.request_options import Json, grouped, workload_options
from tilewright.limits import DEFAULT_BUCKETS, DEFAULT_SAMPLES, MAX_BUCKETS, MAX_SAMPLES


@grouped(workload=workload_options)
def table(
    workload: Json,
    chip: ChipOption,
    out: Annotated[Path | None, typer.Option(help="Write the header to this file.")] = None,
    name: Annotated[
        str | None,
        typer.Option(help="The C++ namespace is NAME_tiling. Default: the name of the op."),
    ] = None,
    buckets: Annotated[
        int, typer.Option(min=1, max=MAX_BUCKETS, help="The largest number of buckets.")
    ] = DEFAULT_BUCKETS,
    samples: Annotated[
        int,
        typer.Option(
            min=2, max=MAX_SAMPLES, help="The number of shapes that are searched to fit the table."
        ),
    ] = DEFAULT_SAMPLES,
    force: ForceOption = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write a C++ header that picks a tiling at run time, for ranges: --shape 1..8192,4096."""
    from tilewright.emitter import check_header_output
    from tilewright.files import write_atomically

    if out:
        check_header_output(out, force=force)
    reply = tilewright.table(
        local_chip(chip), workload, name=name, buckets=buckets, samples=samples
    )
    if out:
        write_atomically(out, reply.header.encode("ascii"))
    if output is Format.JSON:
        print_json(reply)
        return
    if not out:
        print(reply.header, end="")
    loss = reply.loss
    worst_at = ", ".join(f"{size} = {value}" for size, value in loss.worst_at.items())
    print(
        *reply.assumptions,
        f"Buckets: {reply.buckets}. Predicted slowdown, compared with a search for each shape:",
        f"  worst {loss.worst_percent:.1f}% over the {loss.shapes} shapes sampled, at {worst_at}",
        f"  mean {loss.mean_percent:.1f}% over {loss.unseen_shapes} other shapes, which were not "
        "used to fit the table",
        sep="\n",
        file=sys.stderr,
    )
