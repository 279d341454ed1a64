"""What bench, calibrate, capability and tune print."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from app.cli.tables import notes, say, section
from cost_model.answers import amount, duration
from cost_model.tiling import Tiling, notable_settings

if TYPE_CHECKING:
    from cost_model.calibration import Calibration
    from tilewright.hardware import Capability, Collected, Figure, Suite, TuningReport

_PIPE_NAMES = {"mte1": "L1 to L0", "cube": "Mmad", "fixpipe": "write-back"}
_SHOWN_MISSING = 20


def show_suite(suite: Suite, folder: Path) -> None:
    say(f"Wrote {len(suite.benchmarks)} benchmarks for {suite.chip} to {folder}", "bold")
    notes(suite.left_out, "Left out, because this chip cannot run them")
    say(f"\nOn the machine with the card:\n  {shlex.quote(str(folder / 'run.sh'))}")
    say(f"Then:\n  tilewright bench {shlex.quote(str(folder))} --collect")


def show_collected(collected: Collected) -> None:
    say(f"Wrote {collected.runs} runs to {collected.path}", "bold")
    missing = list(collected.missing.items())
    section(f"{len(missing)} benchmarks have no result", missing[:_SHOWN_MISSING])


def show_calibration(report: Calibration, out: Path) -> None:
    say(f"Fitted {report.runs_fitted} of {report.runs} runs, starting from {report.base}", "bold")
    after = "needs two runs" if report.error_after is None else f"{report.error_after:.1%}"
    section(
        "Mean error",
        [
            ("before", f"{report.error_before:.1%}"),
            ("after, cross-validated", after),
            ("after, on the fitted runs", f"{report.error_of_fit:.1%}"),
        ],
    )
    section(
        f"Constants that changed (all times were also multiplied by {report.time_scale:.2f})",
        [(m.name, f"{m.before:.4g}", f"{m.after:.4g}", m.unit) for m in report.moved],
        ("constant", "before", "after", "unit"),
    )
    section(
        "Outliers",
        [(o.id, duration(o.measured_us), duration(o.predicted_us)) for o in report.outliers],
        ("run", "measured", "predicted"),
    )
    for warning in report.warnings:
        say(f"\nwarning: {warning}", "yellow")
    say(f"\nWrote {out}. Use it with --chip {shlex.quote(str(out))}, or serve --chips.")


def show_capability(report: Capability) -> None:
    def row(name: str, figure: Figure) -> tuple[str, ...]:
        return name, _speed(figure), f"{figure.gbps:,.1f}", duration(figure.time_us), figure.source

    header = ("", "throughput", "GB/s", "time", "source")
    rows = []
    for figure in report.figures:
        rows.append(row(figure.name, figure))
        for pipe, busy_us in figure.pipes_us.items():
            rows.append((f"  {_PIPE_NAMES[pipe]}", "", "", duration(busy_us), figure.source))
    section(report.title, rows, header)
    by_size = [row(amount(each.operand_bytes / 2), each) for each in report.bandwidth_by_size]
    section("Copy bandwidth, by the size of the tensor", by_size, header)
    notes(report.notes)


def _speed(figure: Figure) -> str:
    value, unit = figure.throughput.value, figure.throughput.unit
    return f"{value:,.1f} {unit}" if unit in ("GB/s", "TFLOPS") else f"{value / 1e9:,.1f} G {unit}"


def show_tuning(report: TuningReport) -> None:
    rows = [
        (
            str(trial.number),
            duration(trial.time_us) if trial.time_us else f"failed: {trial.failure}",
            duration(trial.predicted_us),
            _settings(trial.tiling),
        )
        for trial in report.trials
    ]
    resumed = f", {report.resumed_trials} of them from an earlier run" * bool(report.resumed_trials)
    section(f"{len(rows)} trials{resumed}", rows, ("trial", "measured", "predicted", "tiling"))
    notes(report.assumptions)
    if best := report.best:
        say(f"\nBest: trial {best.number}, {duration(best.time_us or 0)}", "bold")
        say(best.tiling.model_dump_json())
    else:
        say(
            "\nNo trial gave a time. Correct the command, then increase --trials or use a new "
            "--study."
        )


def _settings(tiling: Tiling) -> str:
    settings = notable_settings(tiling)
    return ", ".join(f"{key} {value}" for key, value in settings.items() if key != "view")
