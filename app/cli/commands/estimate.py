"""`tilewright estimate`."""

from app.cli.options import (
    ChipOption,
    Format,
    FormatOption,
    ServerOption,
    ShowProgramOption,
    print_json,
)
from app.cli.request_options import Json, grouped, tiling_options, workload_options


@grouped(workload=workload_options, tiling=tiling_options)
def estimate(
    workload: Json,
    tiling: Json,
    chip: ChipOption,
    server: ServerOption = None,
    output: FormatOption = Format.TEXT,
    show_program: ShowProgramOption = False,
) -> None:
    """Predict the time of your own tiling, and what each effect costs."""
    from app.answers import answer_estimate
    from app.cli.asking import ask
    from app.cli.program_views import check_local, show_priced_program
    from cost_model import Estimate
    from cost_model.answers import EstimateRequest

    if show_program:
        check_local(server)
    request = EstimateRequest.model_validate({"chip": chip, "workload": workload, "tiling": tiling})
    reply = ask(server, "/v1/estimate", answer_estimate, request, Estimate)
    if output is Format.JSON:
        print_json(reply)
    else:
        from app.cli.model_views import show_estimate

        show_estimate(request.workload, request.tiling, reply)
    if show_program:
        show_priced_program(chip, request.workload, request.tiling, output)
