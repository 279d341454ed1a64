"""What `optimize` reports. Every time is a prediction."""

from __future__ import annotations

from pydantic import Field

from cost_model.schema import Model, omitted


class Trial(Model):
    """One value for each varied constant."""

    settings: dict[str, int]
    time_us: float | None = Field(
        description="The weighted sum of the times of the cases, if the trial has a time."
    )
    infeasible: str | None = omitted("Why these values cannot be recommended.")


class Change(Model):
    """One change in the diff. `path` is relative to the operator's folder."""

    name: str
    path: str
    line: int
    before: str
    after: str


class CaseGain(Model):
    """The times of one case. They are null if the host refuses it."""

    case: str
    weight: float
    current_us: float | None
    best_us: float | None
    gain_percent: float | None


class Optimization(Model):
    """The result of `optimize`.

    If no change is advised, `best` equals `current` and `diff` is empty.
    """

    current: Trial
    best: Trial
    diff: str = Field(
        description="The changes, as a diff that applies with `patch -p1` in `folder`."
    )
    diff_encoding: str = Field(description="It is `utf-8`, unless a changed line is not UTF-8.")
    folder: str
    gain_percent: float | None
    changes: tuple[Change, ...]
    cases: tuple[CaseGain, ...]
    varied: dict[str, str] = Field(
        description="For each constant, the values that the search could try."
    )
    trials: tuple[Trial, ...]
    resumed_trials: int
    ranges_checked: bool = Field(
        description="Lint found no new problem with the change, for the shapes in the ranges file."
    )
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
