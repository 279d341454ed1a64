"""`tilewright tune`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ChipOption, ForceOption, Format, FormatOption, local_chip, print_json
from app.cli.request_options import Json, grouped, tiling_options, workload_options


@grouped(workload=workload_options, fixed=tiling_options)
def tune(
    workload: Json,
    fixed: Json,
    chip: ChipOption,
    run: Annotated[
        str,
        typer.Option(
            metavar="COMMAND",
            help="A command that measures one tiling and prints time_us=NUMBER. It may contain "
            "{tiling_file}, {tiling}, {profile_dir} and a tiling's keys, such as {tile} and "
            "{cores}.",
        ),
    ],
    trials: Annotated[
        int, typer.Option(min=1, max=1000, help="The total number of trials in the study.")
    ] = 12,
    timeout: Annotated[
        float, typer.Option(min=0.001, max=1e6, help="The time limit for one trial, in seconds.")
    ] = 600,
    study: Annotated[
        str, typer.Option(help="An Optuna journal file, or a database URL.")
    ] = "tilewright-study.log",
    save: Annotated[
        Path | None, typer.Option(help="Write the best tiling to this *.tiling.json or .yaml file.")
    ] = None,
    runs: Annotated[
        Path | None, typer.Option(help="Add the trials to this file of runs, for `calibrate`.")
    ] = None,
    force: ForceOption = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Find the best tiling by measuring a few tilings on your own card."""
    from app.cli.hardware_views import show_tuning
    from app.cli.tables import with_progress
    from app.process import hide_optuna_progress
    from cost_model.answers import RecommendRequest
    from cost_model.tiling import Tiling
    from tilewright.hardware import TrialCommand, Tuning, TuningOutputs, is_live, report_of

    hide_optuna_progress()
    request = RecommendRequest.model_validate({"chip": chip, "workload": workload, "fixed": fixed})
    card = local_chip(chip)
    command = TrialCommand(run, card.name, request.workload, timeout)
    outputs = TuningOutputs(card.name, request.workload, study, save, runs, force)
    outputs.check()
    tuning = Tuning(card, request.workload, request.fixed or Tiling(), study)
    resumed = len(tuning.finished())
    measured = tuning.run(command.measure_us, trials, claim=command.claim, is_live=is_live)
    for _ in with_progress(measured, "Measuring", max(trials - resumed, 0)):
        outputs.write_progress(tuning)
    report = report_of(card, tuning, resumed)
    outputs.write_result(tuning, report.best)
    if output is Format.JSON:
        print_json(report)
    else:
        show_tuning(report)
    if not report.best:
        raise typer.Exit(1)
