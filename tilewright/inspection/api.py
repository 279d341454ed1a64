"""`tilewright.inspect`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from cost_model.answers import recommend, short_errors
from cost_model.errors import InputError
from tilewright.cases import Case
from tilewright.inputs import ChipLike, Paths, SourceFile, file_errors, read_chip, read_paths
from tilewright.inspection.case_files import read_case, read_cases
from tilewright.inspection.comparison import NamedWorkload, with_best, workload_keys
from tilewright.inspection.disk import read_operator
from tilewright.inspection.inspector import Inspector
from tilewright.inspection.preparation import HostOptions, prepare
from tilewright.inspection.reply import Inspection
from tilewright.inspection.request import InspectRequest
from tilewright.linter import Given

Cases = str | PathLike[str] | Sequence[Case | Mapping[str, Any]]


@short_errors()
@file_errors()
def inspect(
    chip: ChipLike,
    path: str | PathLike[str] | None = None,
    *,
    files: Sequence[SourceFile | Mapping[str, str]] | None = None,
    cases: Cases | None = None,
    values: Mapping[str, Given] | None = None,
    run_host: bool = False,
    include_dirs: Paths = (),
    defines: Sequence[str] = (),
    op: str | None = None,
    workload: NamedWorkload | None = None,
) -> Inspection:
    """Check an operator for each case: its TilingData, its findings and its predicted time.

        x, gamma = {"shape": [64, 4096], "dtype": "half"}, {"shape": [4096], "dtype": "half"}
        inspect("910b2", "ops/row_scale", cases=[{"inputs": [x, gamma]}], run_host=True)
        inspect("910b2", files=[{"path": "add.cpp", "text": source}], values={"blockDim": 8})

    `cases` is a list, or the path of a file. `run_host` compiles the code in `op_host` and runs it
    with your permissions. Without it, nothing is compiled or run.

    With `workload`, such as "rms_norm", each estimate also has our best tiling of that workload.
    """
    if not isinstance(run_host, bool):
        raise InputError("run_host", "expected True or False")
    card, listed = read_chip(chip), read_given_cases(cases)
    named = None if workload is None else workload_keys(workload)

    def compared(reply: Inspection) -> Inspection:
        return reply if named is None else with_best(reply, named, partial(recommend, card))

    if (path is None) == (files is None):
        raise InputError("path", "give either `path` or `files`")
    if files is not None:
        if run_host or include_dirs or defines or op:
            raise InputError(
                "files", "cannot be combined with the options for host code; give `path`"
            )
        keys = {"chip": card.name, "files": files, "cases": listed, "values": values or {}}
        request = InspectRequest.model_validate(keys)
        inspector = Inspector(card, request.files, request.values)
        return compared(inspector.inspect(request.cases, is_request=True))
    folders = read_paths(include_dirs, "include_dirs")
    defines, op = _checked("defines", list[str], defines), _checked("op", str | None, op)
    host = HostOptions(run_host, folders, defines, op)
    operator = read_operator(_checked("path", Path, path), folders)
    given = _checked("values", dict[str, Given], values or {})
    return compared(prepare(lambda: card, operator, listed, given, host).inspect(card))


def _checked(field: str, kind: Any, value: object) -> Any:
    with short_errors(field):
        return TypeAdapter(kind).validate_python(value)


def read_given_cases(cases: Cases | None) -> list[Case]:
    """Read the `cases` argument of a function of the Python API."""
    if isinstance(cases, str | PathLike):
        return list(read_cases(Path(cases)).values())
    listed = []
    for index, item in enumerate(_checked("cases", list[Any], cases or [])):
        try:
            listed.append(read_case(item))
        except InputError as error:
            raise InputError(f"cases.{index}.{error.field}".rstrip("."), error.message) from None
    return listed
