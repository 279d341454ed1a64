"""`tilewright estimate`."""

from app.cli.options import ChipOption, Format, FormatOption, ServerOption, local_chip, print_json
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
    import cost_model
    from cost_model.requests import EstimateRequest

    request = EstimateRequest.model_validate({"chip": chip, "workload": workload, "tiling": tiling})
    if server:
        from app.client import Client

        reply = Client(server).post("/v1/estimate", request, cost_model.Estimate)
    else:
        reply = cost_model.estimate(local_chip(chip), request.workload, request.tiling)
    if output is Format.JSON:
        print_json(reply)
    else:
        from app.cli.model_views import show_estimate

        show_estimate(request.workload, request.tiling, reply)
