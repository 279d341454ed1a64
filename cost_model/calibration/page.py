"""The accuracy page and its plot."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from cost_model.calibration import accuracy, shipped
from cost_model.calibration.accuracy import Accuracy, Prediction
from cost_model.calibration.runs import Run
from cost_model.chips import cost_specs, has_moved

SPEED_UPS = {
    "Large tiles (A2)": ("a2-load-ub-t1x64", "a2-load-ub-t64x1024"),
    "Large tiles (950)": ("950-load-ub-t1x64", "950-load-ub-t64x1024"),
    "Aligned rows (A2)": ("a2-load-l1-unaligned", "a2-load-l1-t64x256"),
    "Aligned rows (950)": ("950-load-l1-unaligned", "950-load-l1-t64x256"),
    "L2 slices (A2)": ("a2-load-ub-x4-whole", "a2-load-ub-x4-sliced"),
    "L2 slices (950)": ("950-load-ub-x4-whole", "950-load-ub-x4-sliced"),
    "Staggered cores (A2, UB)": ("a2-load-ub-shared-same", "a2-load-ub-shared-staggered"),
    "Staggered cores (A2, L1)": ("a2-load-l1-shared-same", "a2-load-l1-shared-staggered"),
    "Staggered cores (950, UB)": ("950-load-ub-shared-same", "950-load-ub-shared-staggered"),
    "NZ stride 145 (A2)": ("a2-nd2nz-s144", "a2-nd2nz-s145"),
    "Double buffering (A2)": ("a2-add-t16384", "a2-add-db"),
    "L2 bypass (A2)": ("a2-add-db", "a2-add-db-bypass"),
    "L2 bypass (950)": ("950-add-db", "950-add-db-bypass"),
}
"""The vendor's pairs of a slow and a fast run."""
_SETS: dict[str, Callable[[Run], bool]] = {
    "vendor, copies and vector": accuracy.is_vendor_stream,
    "vendor, matmul": lambda run: run.set == "vendor" and run.workload.op == "matmul",
    "field": lambda run: run.set == "field",
    "matmul, vendor and field": lambda run: (
        run.workload.op == "matmul" and accuracy.has_known_tiling(run)
    ),
    "library, small and thin matmuls": lambda run: run.set == "library",
}


def _errors(predictions: Iterable[Prediction]) -> dict[str, float]:
    errors = np.abs([each.error for each in predictions])
    return {
        "runs": len(errors),
        "mean": errors.mean(),
        "rest": np.sort(errors)[:-1].mean(),
        "median": np.median(errors),
        "worst": errors.max(),
    }


def _row(result: Accuracy, name: str, wanted: Callable[[Run], bool]) -> dict[str, object]:
    model, peak = (
        _errors(each for each in predictions if wanted(each.run))
        for predictions in (result.unseen, result.peak_bandwidth)
    )
    return {"name": name, **model, "peak": peak["mean"]}


def _chip_row(result: Accuracy, chip: str, source: str) -> dict[str, object]:
    return _row(result, f"{chip}, {source}", lambda run: (run.chip, run.set) == (chip, source))


def _speed_ups(result: Accuracy) -> list[tuple[str, float, float]]:
    cases = {case.run.id: case for case in result.cases}
    return [
        (
            name,
            cases[slow].run.measured.time_us / cases[fast].run.measured.time_us,
            result.fitted.predict_us(cases[slow]) / result.fitted.predict_us(cases[fast]),
        )
        for name, (slow, fast) in SPEED_UPS.items()
    ]


def _by_op(predictions: Sequence[Prediction]) -> list[tuple[str, int, float]]:
    errors: dict[str, list[float]] = {}
    for each in predictions:
        errors.setdefault(each.run.workload.op, []).append(each.error)
    return [(op, len(values), float(np.median(values))) for op, values in sorted(errors.items())]


def _constants(result: Accuracy) -> tuple[list[str], list[str]]:
    """The constants that the fit changed, and those that it was free to change but did not."""
    architectures = {case.chip.name: case.chip.arch.id for case in result.cases}
    moved: list[str] = []
    unmoved: list[str] = []
    for scope, values in shipped.fitted_costs(result.fitted, result.cases).items():
        for name, value in values.items():
            start = cost_specs()[name].start_for(architectures.get(scope, scope))
            (moved if has_moved(value, start) else unmoved).append(f"`{name}` ({scope})")
    return moved, unmoved


def template(name: str) -> Template:
    """One of this package's templates, with the filters `percent` and `signed`."""
    environment = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["percent"] = "{:.1%}".format
    environment.filters["signed"] = "{:+.0%}".format
    return environment.get_template(name)


def render(result: Accuracy) -> str:
    """The start of the page, about the first stage."""
    chips = sorted({(case.run.chip, case.run.set) for case in result.cases})
    moved, unmoved = _constants(result)
    return (
        template("accuracy.md.jinja").render(
            result=result,
            moved=moved,
            unmoved=unmoved,
            sets=[_row(result, *entry) for entry in _SETS.items()],
            chips=[_chip_row(result, *entry) for entry in chips],
            worst=max(result.unseen, key=lambda each: abs(each.error)),
            folds=len(set(accuracy.folds_of(result.cases))),
            in_fit=_errors(
                Prediction(case.run, result.fitted.predict_us(case))
                for case in result.cases
                if accuracy.is_vendor_stream(case.run)
            ),
            coverage=accuracy.interval_coverage(result.known_tilings),
            intervals=accuracy.intervals(result.known_tilings),
            chosen=accuracy.sweep_shares(result.known_tilings, lambda each: each.time_us),
            usual=accuracy.sweep_shares(result.known_tilings, accuracy.all_cores_largest_tile),
            speed_ups=_speed_ups(result),
            library=_errors(result.library),
            through_l2=_errors(result.library_through_l2),
            library_ops=_by_op(result.library),
        )
        + "\n"
    )


def _of_set(result: Accuracy, name: str) -> list[Prediction]:
    return [each for each in result.unseen if each.run.set == name]


def plot(result: Accuracy, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.5, 6), layout="constrained")
    axes = figure.subplots()
    series = {
        "library (our recommendation)": (result.library, "0.7", "x"),
        "library (fitted)": (_of_set(result, "library"), "tab:green", "^"),
        "field": (_of_set(result, "field"), "tab:orange", "s"),
        "vendor": (_of_set(result, "vendor"), "tab:blue", "o"),
    }
    for label, (predictions, colour, marker) in series.items():
        measured = [each.run.measured.time_us for each in predictions]
        predicted = [each.time_us for each in predictions]
        axes.scatter(measured, predicted, s=14, c=colour, marker=marker, label=label)
    span = np.array([1, 2e6])
    axes.fill_between(span, span * 0.8, span * 1.2, color="0.9", zorder=0, label="within 20%")
    axes.set(xscale="log", yscale="log", xlabel="Measured (us)", ylabel="Predicted (us)")
    axes.legend()
    figure.savefig(path, dpi=100, metadata={"Software": None})
