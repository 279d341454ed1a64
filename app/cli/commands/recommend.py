"""`tilewright recommend`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ChipOption, Format, FormatOption, ServerOption, local_chip, print_json
from app.cli.request_options import Json, grouped, tiling_options, workload_options


@grouped(workload=workload_options, fixed=tiling_options)
def recommend(
    workload: Json,
    fixed: Json,
    chip: ChipOption,
    save: Annotated[
        Path | None, typer.Option(help="Also write the tiling to this *.tiling.json or .yaml file.")
    ] = None,
    server: ServerOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Find the best tiling for a workload, with its copy parameters and the reasons."""
    import cost_model
    from cost_model.requests import RecommendRequest

    request = RecommendRequest.model_validate({"chip": chip, "workload": workload, "fixed": fixed})
    if server:
        from app.client import Client

        reply = Client(server).post("/v1/recommend", request, cost_model.Recommendation)
    else:
        reply = cost_model.recommend(local_chip(chip), request.workload, fixed=request.fixed)
    if save:
        from app.lint.tilings.save import save_tiling

        save_tiling(save, reply.chip, request.workload, reply.best.tiling)
    if output is Format.JSON:
        print_json(reply)
    else:
        from app.cli.model_views import show_recommendation

        show_recommendation(request.workload, reply)
