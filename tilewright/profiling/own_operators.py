"""Link a profile's rows to the folders of the user's own operators, and predict their times."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.cases import Case, HostRefusal
from tilewright.host import OpDef, Parameter, build_host
from tilewright.inspection import HostOptions, Inspector, read_case, read_operator
from tilewright.inspection import Signature as TensorNames
from tilewright.optimizer import Job, Options
from tilewright.profiling.msprof import KernelSignature
from tilewright.profiling.own_times import KindOfKernel, OwnTimes
from tilewright.profiling.tensors import ProfiledTensor, UnmappedError, read_tensors

MAX_PREDICTED_KINDS = 200
MAX_OPTIMIZED_KINDS = 8


class _Link(NamedTuple):
    folder: Path
    op: str | None
    """The type in the profile, if it is not that of the OpDef."""


class OwnOperators:
    """Each of `links` is `FOLDER` or `TYPE=FOLDER`. Their host code is compiled and run."""

    def __init__(self, chip: Chip, links: Sequence[str], trials: int, cache: str) -> None:
        self._operators = [_Operator(chip, _link(each), trials, cache) for each in links]
        self.notes: list[str] = []

    def times(self, rows: Mapping[int, KindOfKernel]) -> dict[int, OwnTimes]:
        """For the kinds of kernel that belong to an operator. `rows` has the longest first."""
        found: dict[int, OwnTimes] = {}
        for operator in self._operators:
            own = {key: row for key, row in rows.items() if operator.has(row.signature)}
            found |= operator.times(own)
            self.notes += operator.notes
            if not own:
                self.notes.append(
                    f"No row has the type {operator.op} of {operator.folder}. If the profile "
                    "uses another name, give --operator TYPE=FOLDER."
                )
        return found


def _link(text: str) -> _Link:
    op, _, folder = text.partition("=")
    is_typed = folder and op.strip().isidentifier() and not Path(text).exists()
    return _Link(Path(folder.strip()), op.strip()) if is_typed else _Link(Path(text), None)


class _Operator:
    def __init__(self, chip: Chip, link: _Link, trials: int, cache: str) -> None:
        self._chip, self._trials, self._cache = chip, trials, cache
        self._files = read_operator(link.folder)
        self._host = build_host(self._files.folder, chip)
        self.folder, self.op = self._files.folder.as_posix(), link.op or self._host.op
        definition = self._host.definition
        names = TensorNames.of(definition) if definition else None
        self._inspector = Inspector(chip, self._files.files, folder=self.folder, signature=names)
        self.notes = list(self._host.notes)

    def has(self, signature: KernelSignature) -> bool:
        return _plain(signature.op) == _plain(self.op)

    def times(self, rows: Mapping[int, KindOfKernel]) -> dict[int, OwnTimes]:
        found: dict[int, OwnTimes] = {}
        cases: dict[int, Case] = {}
        for count, (key, row) in enumerate(rows.items()):
            try:
                if count >= MAX_PREDICTED_KINDS:
                    raise UnmappedError(f"only {MAX_PREDICTED_KINDS} kinds of kernel are predicted")
                case, time_us = self._predicted(row)
            except (UnmappedError, InputError) as error:
                reason = error.message if isinstance(error, InputError) else str(error)
                found[key] = OwnTimes(self.folder, not_predicted=reason)
            else:
                found[key], cases[key] = OwnTimes(self.folder, time_us), case
        if cases and self._host.definition and self._host.definition.attrs:
            self.notes.append(
                f"A profile has no attributes, so the default attributes of {self.op} were used."
            )
        longest = dict(list(cases.items())[:MAX_OPTIMIZED_KINDS])
        for key, best_us in self._optimized(longest) if longest and self._trials else ():
            found[key] = found[key]._replace(optimized_us=best_us)
        return found

    def _predicted(self, row: KindOfKernel) -> tuple[Case, float]:
        """Raises UnmappedError, with the reason."""
        [case] = self._host.run([self._case_of(row)])
        if isinstance(case.host, HostRefusal):
            raise UnmappedError(f"the host refuses these shapes: {case.host.refused}")
        report = self._inspector.report(case)
        if errors := sorted({each.rule for each in report.findings if each.severity == "error"}):
            self.notes.append(
                f"{self.op} has errors at {case.summary}: {', '.join(errors)}. "
                "`tilewright inspect` shows them."
            )
        if not report.estimate:
            raise UnmappedError(report.reason)
        return case, report.estimate.time_us

    def _case_of(self, row: KindOfKernel) -> Case:
        signature, definition = row.signature, self._host.definition
        if not signature.input_shapes + signature.output_shapes:
            raise UnmappedError("the profile has no shapes")
        inputs, outputs = read_tensors(*signature[2:5]), read_tensors(*signature[5:8])
        keys = {"cache": self._cache, "weight": row.calls}
        return read_case(keys | _arguments_of(inputs, outputs, definition))

    def _optimized(self, cases: Mapping[int, Case]) -> Iterator[tuple[int, float | None]]:
        """Optimize the operator.

        One set of constants is used for all shapes, so each shape is weighted by its number of
        calls.
        """
        options = Options(HostOptions(run=True), trials=self._trials)
        try:
            reply = Job(self._chip, self._files, list(cases.values()), options).run()
        except InputError as error:
            self.notes.append(f"{self.op} was not optimized: {error}")
            return
        if changed := {each.name: each.after for each in reply.changes}:
            settings = ", ".join(f"{name} = {value}" for name, value in changed.items())
            self.notes.append(
                f"The optimized times of {self.op} are with {settings}. "
                "`tilewright optimize` gives the diff, with its warnings."
            )
        yield from zip(cases, (each.best_us for each in reply.cases), strict=True)


def _plain(op: str) -> str:
    return re.sub(r"[\W_]", "", op).lower()


def _arguments_of(
    inputs: Sequence[ProfiledTensor], outputs: Sequence[ProfiledTensor], definition: OpDef | None
) -> dict[str, object]:
    """A profile that lists no output leaves them to InferShape."""
    given = _arguments(outputs, definition.outputs if definition else ())
    return {
        "inputs": _arguments(inputs, definition.inputs if definition else ()),
        "outputs": given if any(given) else None,
    }


def _arguments(tensors: Sequence[ProfiledTensor], parameters: Sequence[Parameter]) -> list[object]:
    """A profile lists the tensors of a tensor list one by one, and an absent one with no type."""
    listed: list[object] = [
        None
        if each.spelled_dtype.upper() in ("", "UNDEFINED", "DT_UNDEFINED", "N/A")
        else {"shape": each.shape, "dtype": each.spelled_dtype, "format": _format(each)}
        for each in tensors
    ]
    lists = [index for index, each in enumerate(parameters) if each.kind == "list"]
    if lists[1:]:
        raise UnmappedError("the profile does not say where each tensor list ends")
    for start in lists:
        end = start + len(listed) - len(parameters) + 1
        listed[start:end] = [listed[start:end]]
    return listed


def _format(tensor: ProfiledTensor) -> str | None:
    """Return the format of a tensor.

    PyTorch records ND as NCHW or similar, so the OpDef's own format is used for those.
    """
    return tensor.format.removeprefix("FORMAT_") if "FRACTAL" in tensor.format else None
