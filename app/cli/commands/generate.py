"""`tilewright generate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import ChipOption, Format, FormatOption, ServerOption, print_json
from app.cli.request_options import Json, grouped, tiling_options, workload_options

if TYPE_CHECKING:
    from app.codegen.request import KernelProject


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
) -> None:
    """Write the Ascend C kernel for the best tiling, or for yours."""
    from app.cli.asking import ask
    from app.codegen.project import answer_kernel
    from app.codegen.request import KernelProject, KernelRequest

    body = {"chip": chip, "workload": workload, "tiling": fixed, "language": language}
    request = KernelRequest.model_validate(body)
    project = ask(server, "/v1/kernel", answer_kernel, request, KernelProject)
    written = _write(project, out, force) if out else []
    if output is Format.JSON:
        print_json(project)
    elif out:
        print(*(f"wrote {path}" for path in written), sep="\n")
    else:
        print(project.files[0].text, end="")


def _write(project: "KernelProject", folder: Path, force: bool) -> list[Path]:
    """Writes nothing if any file would lose a user's edits."""
    texts = {folder / file.path: file.text.encode() for file in project.files}
    for path, text in texts.items():
        if not path.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"{path} would be outside {folder}")
        if not force and path.exists() and path.read_bytes() != text:
            raise ValueError(f"{path} exists and differs; give another --out, or add --force")
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
    return list(texts)
