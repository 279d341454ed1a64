"""A profile's review as text, JSON and CSV."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence

from app.cli.tables import notes, print_csv, say, section
from cost_model.answers import duration
from tilewright.inputs import printable
from tilewright.profiling import Kind, ReviewSummary

_SHOWN_KINDS = 15
_SHOWN_OPS = 8


def print_review_json(summary: ReviewSummary, rows: Iterable[str]) -> None:
    """The rows are streamed, since there may be millions."""
    sys.stdout.write(summary.model_dump_json(indent=2).removesuffix("\n}") + ',\n  "kernels": [')
    sys.stdout.writelines(f"{',' * bool(index)}\n    {row}" for index, row in enumerate(rows))
    sys.stdout.write("\n  ]\n}\n")


def print_review_csv(summary: ReviewSummary) -> None:
    fields = [name for name in Kind.model_fields if name not in ("workload", "tiling")]
    print_csv(fields, ([getattr(kind, name) for name in fields] for kind in summary.ranking))
    for note in summary.notes:
        print(f"note: {printable(note)}", file=sys.stderr)


def show_review(summary: ReviewSummary) -> None:
    say(
        f"{summary.rows:,} row(s), {duration(summary.total_us)} in total, on {summary.chip}", "bold"
    )
    say(
        f"{summary.modelled_rows:,} modelled ({duration(summary.modelled_us)}); "
        f"the best tilings are predicted to save {duration(summary.saving_us)}."
    )
    own = sorted((kind for kind in summary.ranking if kind.operator), key=lambda k: -k.total_us)
    section(
        "Your operators, for each call",
        map(_own_row, own[:_SHOWN_KINDS]),
        ("operator", "shapes", "calls", "measured", "predicted", "optimized", "best tiling"),
    )
    reasons = dict.fromkeys((kind.op, kind.not_predicted) for kind in own if kind.not_predicted)
    section("Not predicted", [(op, str(why)) for op, why in reasons][:_SHOWN_KINDS])
    modelled = [kind for kind in summary.ranking if kind.best_us is not None]
    for kind in modelled[:_SHOWN_KINDS]:
        _show_kind(kind)
    if rest := modelled[_SHOWN_KINDS:]:
        saving = duration(sum(kind.saving_us or 0 for kind in rest))
        say(f"\n{len(rest):,} more kinds could save {saving}; --format csv lists them.")
    others = [kind for kind in summary.ranking if kind.best_us is None and not kind.operator]
    section("Not modelled", _by_reason(others), ("calls", "time", "why", "operators"))
    profiled = [kind for kind in others if kind.next_step][:_SHOWN_KINDS]
    section(
        "What the profile alone shows about them",
        [(kind.name, _pipe(kind), kind.next_step) for kind in profiled],
    )
    notes(summary.notes)


def _own_row(kind: Kind) -> Sequence[str]:
    times = (kind.time_us, kind.predicted_us, kind.optimized_us, kind.best_us)
    cells = ("-" if time_us is None else duration(time_us) for time_us in times)
    return kind.op, kind.shapes, f"{kind.calls:,}", *cells


def _pipe(kind: Kind) -> str:
    return f"{kind.busiest_pipe} {kind.busiest_share:.0%}" if kind.busiest_share else "unknown"


def _show_kind(kind: Kind) -> None:
    measured = "no time" if kind.time_us is None else duration(kind.time_us)
    say(f"\n{kind.rank}. Save {duration(kind.saving_us or 0)}: {kind.name} {kind.shapes}", "bold")
    say(
        f"   {kind.calls:,} x {measured}; best {duration(kind.best_us or 0)} "
        f"(evidence: {kind.evidence}); busiest pipe: {_pipe(kind)}"
    )
    if kind.assumed:
        say(f"   Assumed: {kind.assumed}.")
    say(f"   {kind.next_step}")
    if kind.saving_us and kind.command:
        say(f"   {kind.command}", "dim")


def _by_reason(kinds: Sequence[Kind]) -> Iterable[Sequence[str]]:
    reasons: dict[str, list[Kind]] = {}
    for kind in kinds:
        reasons.setdefault(kind.not_modelled or "", []).append(kind)
    for reason, own in reasons.items():
        ops = list(dict.fromkeys(kind.op for kind in own))
        more = f" and {len(ops) - _SHOWN_OPS} more" * (len(ops) > _SHOWN_OPS)
        yield (
            f"{sum(kind.calls for kind in own):,}",
            duration(sum(kind.total_us for kind in own)),
            reason,
            ", ".join(ops[:_SHOWN_OPS]) + more,
        )
