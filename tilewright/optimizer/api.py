"""`tilewright.optimize`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StrictBool

from cost_model.answers import short_errors
from cost_model.schema import Model, Whole
from tilewright.inputs import ChipLike, Paths, file_errors, read_chip, read_paths
from tilewright.inspection import Cases, HostOptions, read_given_cases, read_operator
from tilewright.limits import DEFAULT_TRIALS, MAX_TRIALS, MAX_VARIED_VALUES
from tilewright.linter import Given
from tilewright.optimizer.operator import Options
from tilewright.optimizer.reply import Optimization

Vary = Mapping[str, str | int | Iterable[int] | None] | Sequence[str]


class _Arguments(Model):
    path: Path
    vary: list[str]
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS), Whole]
    seed: Annotated[int, Field(ge=0), Whole]
    study: str | Path | None
    values: dict[str, Given]
    run_host: StrictBool
    defines: list[str]
    op: str | None
    progress: Callable[[str], object] | None


@short_errors()
@file_errors()
def optimize(
    chip: ChipLike,
    path: str | PathLike[str],
    *,
    cases: Cases | None = None,
    vary: Vary = (),
    trials: int = DEFAULT_TRIALS,
    run_host: bool = False,
    study: str | PathLike[str] | None = None,
    seed: int = 0,
    values: Mapping[str, Given] | None = None,
    include_dirs: Paths = (),
    defines: Sequence[str] = (),
    op: str | None = None,
    progress: Callable[[str], object] | None = None,
) -> Optimization:
    """Search an operator's constants for the values that make its cases fastest.

        x = {"shape": [4096, 4096], "dtype": "half"}
        optimize("910b2", "ops/scaled_add", cases=[{"inputs": [x, x]}], run_host=True).diff
        optimize("910b2", "add.cpp", vary={"TILE": "256..8192:256", "BUFFERS": [1, 2]})

    The operator's files do not change. `run_host` compiles the code in `op_host` and runs it with
    your permissions. `study` is a journal file, from which a later call resumes. `progress` is
    called with one line of text for each trial.
    """
    from tilewright.optimizer.job import Job  # Optuna is slow to import.

    keys: dict[str, Any] = {"path": path, "vary": _as_texts(vary), "trials": trials, "seed": seed}
    keys |= {"study": study, "values": values or {}, "run_host": run_host, "defines": defines}
    given = _Arguments.model_validate(keys | {"op": op, "progress": progress})
    card, folders = read_chip(chip), read_paths(include_dirs, "include_dirs")
    options = Options(
        HostOptions(given.run_host, folders, given.defines, given.op),
        given.values,
        given.vary,
        given.trials,
        given.seed,
        None if given.study is None else str(given.study),
    )
    listed, files = read_given_cases(cases), read_operator(given.path, folders)
    return Job(card, files, listed, options, given.progress or (lambda line: None)).run()


def _as_texts(vary: Vary) -> object:
    """Convert `vary` into the texts that `--vary` takes."""
    if not isinstance(vary, Mapping):
        return [vary] if isinstance(vary, str) else vary
    texts = []
    for name, values in vary.items():
        if isinstance(values, Iterable) and not isinstance(values, str):
            values = ",".join(map(str, islice(values, MAX_VARIED_VALUES + 1)))
        texts.append(name if values is None else f"{name}={values}")
    return texts
