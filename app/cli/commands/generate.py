"""`tilewright generate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import tilewright
from app.cli.errors import UsageError
from app.cli.options import (
    ChipOption,
    Format,
    FormatOption,
    ServerOption,
    ShowProgramOption,
    local_chip,
    print_json,
)
from app.cli.request_options import Json, grouped, tiling_options, workload_options


class Project(StrEnum):
    KERNEL = "kernel"
    OPERATOR = "operator"


@grouped(workload=workload_options, fixed=tiling_options)
def generate(
    workload: Json,
    fixed: Json,
    chip: ChipOption,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="Write the project here, instead of printing the kernel."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace files whose content is different.")
    ] = False,
    project: Annotated[
        Project,
        typer.Option(
            case_sensitive=False,
            help="`operator` writes an operator with op_host and a PyTorch binding, for ranges "
            "of shapes such as 1..8192,4096.",
        ),
    ] = Project.KERNEL,
    name: Annotated[
        str | None, typer.Option(help="The name of the operator. Default: OP_custom.")
    ] = None,
    language: Annotated[
        str, typer.Option(help="The language. Only ascendc is supported.")
    ] = "ascendc",
    server: ServerOption = None,
    output: FormatOption = Format.TEXT,
    show_program: ShowProgramOption = False,
) -> None:
    """Write the Ascend C kernel for the best tiling or for yours, or a whole operator."""
    if project is Project.OPERATOR:
        if show_program or language.lower() != "ascendc":
            flag = "--show-program" if show_program else "--language"
            raise UsageError(f"{flag}: does not apply to --project operator; leave it out")
        _generate_operator(chip, workload, fixed, name, out, output, force=force)
        return
    if name is not None:
        raise UsageError("--name: only an operator project has a name; add --project operator")

    from tilewright.inputs import has_range

    for key in ("shape", "m"):
        if has_range(str(workload.get(key, ""))):
            raise UsageError(f"{key}: a kernel has one shape; for ranges add --project operator")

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
    reply = ask(server, "/v1/kernel", answer_kernel, request, KernelProject)
    written = save_project(reply, out, force=force) if out else []
    for note in request.workload.warnings():
        typer.echo(f"note: {note}", err=True)
    if output is Format.JSON:
        print_json(reply)
    elif out:
        print(*(f"wrote {path}" for path in written), sep="\n")
    elif not show_program:
        print(reply.files[0].text, end="")
    if show_program:
        show_kernel_program(chip, request.workload, request.tiling, output)


def _generate_operator(
    chip: str,
    workload: Json,
    fixed: Json,
    name: str | None,
    out: Path | None,
    output: Format,
    *,
    force: bool,
) -> None:
    from tilewright.emitter import check_project_output, save_project

    if out:
        check_project_output(out)
    elif output is not Format.JSON:
        raise UsageError("--out: is missing; an operator is a folder of files")
    reply = tilewright.generate(local_chip(chip), workload, fixed, project="operator", name=name)
    written = save_project(reply, out, force=force) if out else []
    if output is Format.JSON:
        print_json(reply)
    else:
        print(*(f"wrote {path}" for path in written), sep="\n")
