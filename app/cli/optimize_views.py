"""The text report of `optimize`."""

from __future__ import annotations

import sys
from pathlib import Path

from app.cli.lint_views import counted
from app.cli.tables import notes, say, section
from cost_model.answers import duration
from tilewright.inputs import printable
from tilewright.optimizer import Optimization

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show_progress(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def show_optimization(reply: Optimization, *, applied: bool, out: Path | None) -> None:
    current, best = reply.current, reply.best
    if reply.diff:
        gain = "" if reply.gain_percent is None else f" ({_change(reply.gain_percent)})"
        say(f"Predicted: from {_time(current.time_us)} to {_time(best.time_us)}{gain}", "bold")
    else:
        say(f"No change is advised. Predicted: {_time(current.time_us)}", "bold")
    infeasible = sum(bool(each.infeasible) for each in reply.trials)
    resumed = f", {reply.resumed_trials} of them from an earlier run" * bool(reply.resumed_trials)
    say(f"{counted(len(reply.trials), 'trial')}{resumed}; {infeasible} infeasible.")
    if reply.ranges_checked:
        say(
            "Lint finds no new problem with this change, for the shapes in the operator's "
            "ranges file."
        )
    section(
        "Constants",
        [
            (name, str(current.settings[name]), str(best.settings[name]), values)
            for name, values in reply.varied.items()
        ],
        ("name", "current", "best", "searched"),
    )
    section(
        "Cases",
        [
            (
                each.case,
                f"{each.weight:g}",
                _time(each.current_us),
                _time(each.best_us),
                _change(each.gain_percent),
            )
            for each in reply.cases
        ],
        ("inputs", "weight", "current", "best", "change"),
    )
    if reply.diff:
        say("")
    for line in reply.diff.replace("\r\n", "\n").split("\n")[:-1]:
        say(line.expandtabs(4), _DIFF_STYLES.get(line[:1], ""))
    notes(reply.warnings, "Warnings")
    notes(reply.notes)
    if out:
        say(f"\nWrote the diff to {out}." if reply.diff else f"\n{out} is empty: there is no diff.")
    if reply.diff and applied:
        say(f"\nChanged {counted(len({each.path for each in reply.changes}), 'file')}.", "bold")
    elif reply.diff and not out:
        say("\nNo file was changed. Add --apply to change them, or --out FILE to save the diff.")


def _time(time_us: float | None) -> str:
    return "no time" if time_us is None else duration(time_us)


def _change(gain_percent: float | None) -> str:
    return "" if gain_percent is None else f"{0 - gain_percent:+.1f}%"
