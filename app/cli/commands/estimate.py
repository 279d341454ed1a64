"""`tilewright estimate`."""

from app.cli.options import ChipOption, Format, FormatOption, ServerOption, print_json
from app.cli.request_options import Json, grouped, tiling_options, workload_options


@grouped(workload=workload_options, tiling=tiling_options)
def estimate(
    workload: Json,
    tiling: Json,
    chip: ChipOption,
    server: ServerOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Predict the time of your own tiling, and what each effect costs."""
    from app.cli.asking import ask
    from cost_model import Estimate
    from cost_model.answers import EstimateRequest, answer_estimate

    request = EstimateRequest.model_validate({"chip": chip, "workload": workload, "tiling": tiling})
    reply = ask(server, "/v1/estimate", answer_estimate, request, Estimate)
    if output is Format.JSON:
        print_json(reply)
    else:
        from app.cli.model_views import show_estimate

        show_estimate(request.workload, request.tiling, reply)
