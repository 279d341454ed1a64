"""What `optimize` reports. Every time is a prediction."""

from __future__ import annotations

from pydantic import Field

from cost_model.schema import Model, omitted


class Trial(Model):
    """One value for each varied constant."""

    settings: dict[str, int]
    time_us: float | None = Field(description="The weighted sum over the cases, if there is one.")
    infeasible: str | None = omitted("Why these values cannot be advised.")


class Change(Model):
    """One place in the diff. `path` counts from the operator's folder."""

    name: str
    path: str
    line: int
    before: str
    after: str


class CaseGain(Model):
    """The times are null for a case that the host refuses."""

    case: str
    weight: float
    current_us: float | None
    best_us: float | None
    gain_percent: float | None


class Optimization(Model):
    """If no change is worth making, `best` equals `current` and `diff` is empty."""

    current: Trial
    best: Trial
    diff: str = Field(description="It applies with `patch -p1` in `folder`.")
    diff_encoding: str = Field(description="Not `utf-8` only if a changed line is not UTF-8.")
    folder: str
    gain_percent: float | None
    changes: tuple[Change, ...]
    cases: tuple[CaseGain, ...]
    varied: dict[str, str] = Field(description="The values of each constant that could be tried.")
    trials: tuple[Trial, ...]
    resumed_trials: int
    ranges_checked: bool = Field(description="The change lints clean over the ranges file.")
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
