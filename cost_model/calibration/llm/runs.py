"""The published runs of LLM kernels, and the tilings that are assumed for the library's runs."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

from cost_model.calibration.runs import Run
from cost_model.tiling import Tiling

_HERE = Path(__file__).parent


class LlmRun(Run):
    family: str
    timing: Literal["profiler", "events", "wall"]
    trust: Literal["high", "medium", "low"]
    """How reliable the measurement is. This is model-labelled."""
    includes: str = ""
    """The other kernels that are inside the measured time."""
    cause: str = ""
    """Why the model has a large error on this run, if that was investigated.

    This is model-labelled.
    """


@cache
def _rows() -> tuple[dict[str, Any], ...]:
    return tuple(map(json.loads, (_HERE / "runs.jsonl").read_text("utf-8").splitlines()))


def families() -> list[str]:
    return sorted({row["family"] for row in _rows()})


def rows_of(chosen: Collection[str]) -> list[dict[str, Any]]:
    return [row for row in _rows() if row["family"] in chosen]


def read_run(row: Mapping[str, Any]) -> LlmRun:
    """Read a run. Keys of a published tiling that `Tiling` does not have are ignored."""
    given = row["tiling"]
    tiling = given and {key: value for key, value in given.items() if key in Tiling.model_fields}
    return LlmRun.model_validate({**row, "tiling": tiling})


def _path(family: str) -> Path:
    return _HERE / "assumed" / f"{family}.jsonl"


def assumed_tilings(family: str) -> dict[str, list[dict[str, Any]]]:
    """The tilings for each run's id: first its own, and then those of the kernels that it includes.

    These are the recommended tilings. They are stored so that the fit does not depend on
    the search.
    """
    lines = _path(family).read_text("utf-8").splitlines() if _path(family).exists() else []
    return {entry["id"]: entry["tilings"] for entry in map(json.loads, lines)}


def store_tilings(family: str, tilings: Mapping[str, list[dict[str, Any]]]) -> None:
    entries = ({"id": key, "tilings": value} for key, value in tilings.items())
    text = "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)
    _path(family).parent.mkdir(exist_ok=True)
    _path(family).write_text(text, "utf-8")
