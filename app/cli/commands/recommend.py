"""`tilewright recommend`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.errors import UsageError
from app.cli.options import (
    EncodingOption,
    ForceOption,
    Format,
    FormatOption,
    ServerOption,
    ShowProgramOption,
    local_chip,
    print_json,
)
from app.cli.request_options import Json, grouped, tiling_options, workload_options


@grouped(workload=workload_options, fixed=tiling_options)
def recommend(
    workload: Json,
    fixed: Json,
    chip: Annotated[
        str | None,
        typer.Option(
            envvar="TILEWRIGHT_CHIP",
            help="The chip, such as 910b2 or 950pr, or a chip profile file.",
        ),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            allow_dash=True,
            help="Recommend a tiling for each row of this JSON Lines or CSV file. The other "
            "options give the values that a row does not have.",
        ),
    ] = None,
    encoding: EncodingOption = "utf-8",
    save: Annotated[
        Path | None,
        typer.Option(help="Also save the tiling in this *.tiling.json or .yaml file."),
    ] = None,
    force: ForceOption = False,
    server: ServerOption = None,
    output: FormatOption = Format.TEXT,
    show_program: ShowProgramOption = False,
) -> None:
    """Find the best tiling for a workload, with its copy parameters and the reasons."""
    body = {"chip": chip, "workload": workload, "fixed": fixed}
    if source is None:
        if chip is None:
            raise UsageError(
                "--chip is missing; give a chip such as 910b2 (`tilewright chips` lists them)"
            )
        _recommend_one(body, save, force, server, output, show_program)
        return
    if save:
        raise UsageError("--save writes one tiling, so it cannot be combined with --from")
    if show_program:
        raise UsageError("--show-program prints one program, so it cannot be combined with --from")
    from app.cli.batches import recommend_from

    if not recommend_from(source, encoding, body, server, output):
        raise typer.Exit(2)


def _recommend_one(
    body: Json,
    save: Path | None,
    force: bool,
    server: str | None,
    output: Format,
    show_program: bool,
) -> None:
    from app.answers import answer_recommend
    from app.cli.asking import ask
    from app.cli.program_views import check_local, show_priced_program
    from cost_model import Recommendation
    from cost_model.answers import RecommendRequest

    if show_program:
        check_local(server)
    request = RecommendRequest.model_validate(body)
    if save:
        from tilewright.linter import check_save, save_tiling

        chip = request.chip if server else local_chip(request.chip).name
        check_save(save, chip, request.workload, force=force)
    reply = ask(server, "/v1/recommend", answer_recommend, request, Recommendation)
    if save:
        save_tiling(save, reply.chip, request.workload, reply.best.tiling, force=force)
    if output is Format.JSON:
        print_json(reply)
    else:
        from app.cli.model_views import show_recommendation

        show_recommendation(request.workload, reply)
    if show_program:
        show_priced_program(request.chip, request.workload, reply.best.tiling, output)
