"""The steps on the user's machine before cases are inspected. Only these may run host code."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.cases import Case
from tilewright.host import build_host
from tilewright.inputs import SourceFile
from tilewright.inspection.disk import OperatorFiles
from tilewright.inspection.inspector import Inspector
from tilewright.inspection.notes import unlisted_combination
from tilewright.inspection.operator import Signature, is_host_file
from tilewright.inspection.reply import Inspection
from tilewright.linter import Given, candidates


class HostOptions(NamedTuple):
    run: bool = False
    include_dirs: Sequence[Path] = ()
    defines: Sequence[str] = ()
    op: str | None = None


class Prepared(NamedTuple):
    """Plain data, which can be inspected on this machine or sent to the service."""

    operator: OperatorFiles
    cases: Sequence[Case]
    values: Mapping[str, Given]
    signature: Signature | None = None
    notes: tuple[str, ...] = ()

    def inspect(self, chip: Chip) -> Inspection:
        files, folder = self.operator.files, self.operator.folder.as_posix()
        inspector = Inspector(chip, files, self.values, folder=folder, signature=self.signature)
        reply = inspector.inspect(self.cases)
        return reply.model_copy(update={"notes": self.notes + reply.notes})


def prepare(
    chip: Callable[[], Chip],
    operator: OperatorFiles,
    cases: Sequence[Case],
    values: Mapping[str, Given],
    host: HostOptions,
) -> Prepared:
    """Prepare the cases.

    With `host.run`, the tiling function runs again for every case. `chip` is needed only then.
    """
    if not cases and (host.run or (operator.has_host and not values)):
        raise InputError("cases", "are needed; give --cases FILE, or --input for each tensor")
    values = dict(defined_values(operator.files, host.defines)) | dict(values)
    if not host.run:
        for index, case in enumerate(cases):
            if case.host is None and operator.has_host:
                raise InputError(
                    f"cases.{index}.host",
                    "is missing; add --run-host, which compiles and runs the code in op_host",
                )
        return Prepared(operator, cases, values)
    program = build_host(
        operator.folder, chip(), op=host.op, include_dirs=host.include_dirs, defines=host.defines
    )
    cases, definition = program.run(cases), program.definition
    if definition is None:
        return Prepared(operator, cases, values, notes=program.notes)
    notes = dict.fromkeys(note for case in cases for note in unlisted_combination(case, definition))
    return Prepared(operator, cases, values, Signature.of(definition), (*program.notes, *notes))


def defined_values(
    files: Sequence[SourceFile], defines: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Yield the macro definitions that the kernel uses, and that are a number, a type or a name."""
    texts = [file.text for file in files if not is_host_file(file.path)]
    for define in defines:
        name, has_value, value = define.partition("=")
        with suppress(InputError):
            is_plain = len(candidates(name, value if has_value else 1)) == 1
            if is_plain and name.isidentifier() and any(name in text for text in texts):
                yield name, value if has_value else "1"
