"""`tilewright generate`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import (
    ChipOption,
    Format,
    FormatOption,
    ServerOption,
    ShowProgramOption,
    print_json,
)
from app.cli.request_options import Json, grouped, tiling_options, workload_options


@grouped(workload=workload_options, fixed=tiling_options)
def generate(
    workload: Json,
    fixed: Json,
    chip: ChipOption,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="Write the project here, instead of printing the kernel."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
    language: Annotated[str, typer.Option(help="Only ascendc.")] = "ascendc",
    server: ServerOption = None,
    output: FormatOption = Format.TEXT,
    show_program: ShowProgramOption = False,
) -> None:
    """Write the Ascend C kernel for the best tiling, or for yours."""
    from app.answers import answer_kernel
    from app.cli.asking import ask
    from app.cli.program_views import check_local, show_kernel_program
    from tilewright.emitter import (
        KernelProject,
        KernelRequest,
        check_project_output,
        save_project,
    )

    if show_program:
        check_local(server)
    body = {"chip": chip, "workload": workload, "tiling": fixed, "language": language}
    request = KernelRequest.model_validate(body)
    if out:
        check_project_output(out)
    project = ask(server, "/v1/kernel", answer_kernel, request, KernelProject)
    written = save_project(project, out, force=force) if out else []
    for note in request.workload.warnings():
        typer.echo(f"note: {note}", err=True)
    if output is Format.JSON:
        print_json(project)
    elif out:
        print(*(f"wrote {path}" for path in written), sep="\n")
    elif not show_program:
        print(project.files[0].text, end="")
    if show_program:
        show_kernel_program(chip, request.workload, request.tiling, output)
