"""An operator's host code, built for one chip and ready to run cases."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.cases import Case, HostRefusal
from tilewright.host.approximate import VARIANTS, AnyHost, with_marks
from tilewright.host.build import advice, build, check_options, repeated_registrations
from tilewright.host.cache import Cache
from tilewright.host.calls import HostCall, call_of, check_attrs, inferred_outputs
from tilewright.host.definition import OpDef, read_definition
from tilewright.host.edits import EditedObjects, Edits
from tilewright.host.errors import HostBuildError
from tilewright.host.objects import Objects
from tilewright.host.platform import platform_settings
from tilewright.host.process import HostLimits, Process, Reply
from tilewright.host.replies import Replies
from tilewright.host.sources import HostSources
from tilewright.host.wire import encode


def build_host(
    folder: Path | str,
    chip: Chip,
    *,
    op: str | None = None,
    include_dirs: Sequence[Path | str] = (),
    defines: Sequence[str] = (),
    limits: HostLimits | None = None,
    cache_dir: Path | None = None,
    edits: Edits | None = None,
) -> HostProgram:
    """Compile `folder/op_host`, or find it in the cache, and read its OpDef.

        program = build_host("examples/operators/row_scale", find_chip("910b2"))
        [case] = program.run([Case(inputs=[...])])

    `op` is the operator type, for a folder that defines several. `defines` are `NAME` or
    `NAME=VALUE`. `edits` replace the contents of files for this build only. Raises HostBuildError
    if there is no compiler or the build fails.
    """
    check_options(include_dirs, defines)
    sources = HostSources(Path(folder), chip.arch.id)
    given = (sources, Cache(cache_dir), list(map(Path, include_dirs)), defines)
    objects = EditedObjects(*given, edits) if edits else Objects(*given)
    return HostProgram(objects, chip, op, limits or HostLimits())


def number_at_run_time(index: int) -> str:
    """C++ for host code that reads one of the numbers given to `HostProgram.with_numbers`."""
    return f'::tilewright::ChipNumber("number{index}")'


class HostProgram:
    """The built host code of an operator. `build_host` returns one."""

    folder: Path
    """The operator's folder. Every other path is relative to it."""
    op: str
    """The operator type, such as `RowScale`."""
    definition: OpDef | None
    """None if the host code has a tiling function but no OpDef."""
    infers_outputs: bool
    """Whether it has an InferShape function."""
    sources: tuple[str, ...]
    """The files that were linked."""
    reads: frozenset[Path]
    """Those files and the user's headers that they include, by their resolved paths."""
    digest: str
    """It changes with the contents of any of these files."""
    build_key: str
    """It changes with anything in the build that a result can depend on."""
    is_repeatable: bool
    """False once a case has hung or was killed, which may not happen on an idle machine."""
    notes: tuple[str, ...]
    """Sentences for the user, such as a file that was left out."""
    compiler_calls: int
    """How many times the compiler ran. It is 0 if everything came from the cache."""

    def __init__(self, objects: Objects, chip: Chip, op: str | None, limits: HostLimits) -> None:
        self._build = build(objects)
        self._replies = Replies(self._build, objects.sources, objects.cache)
        process = Process(self._build.program, platform_settings(chip), limits)
        described = process.describe()
        if "fault" in described:
            fault = self._replies.fault(described, limits)
            place = f"{fault.path}:{fault.line}: " if fault.path else ""
            raise HostBuildError(f"{place}{fault.fault} This happened before the first case")
        self.folder = objects.sources.folder
        chosen = self._choose(described["operators"], op)
        self._process = replace(process, settings={**process.settings, "operator": chosen["type"]})
        self._formats = {name.upper(): number for number, name in enumerate(described["formats"])}
        self.op = chosen["type"]
        self.definition = read_definition(chosen) if chosen["definition"] else None
        self.infers_outputs = bool(chosen["infer_shape"])
        self.sources = self._build.sources
        self.reads = frozenset((self.folder / file).resolve() for file in self._build.reads)
        self.digest = self._build.program.stem
        self.build_key, self.is_repeatable = self._build.key, True
        self.compiler_calls = objects.compiler.calls
        notes = [f"{file} was left out: {why}." for file, why in self._build.failed.items()]
        notes += repeated_registrations(objects.sources, self.sources)
        if self.definition and chip.soc_name.lower() not in map(str.lower, self.definition.socs):
            notes.append(f"The OpDef of {self.op} has no AddConfig for {chip.soc_name.lower()}.")
        self.notes = tuple(notes)

    def with_numbers(self, numbers: Sequence[int]) -> HostProgram:
        """The same build, in which `number_at_run_time(i)` gives `numbers[i]`."""
        settings = {f"number{index}": number for index, number in enumerate(numbers)}
        other = copy.copy(self)
        other._process = replace(self._process, settings={**self._process.settings, **settings})
        return other

    def run(self, cases: Iterable[Case]) -> list[Case]:
        """Return the cases in order, each with `host`, `outputs` and `attrs` filled in.

        One child process runs them all, so it is fastest to give many cases in one call. If a case
        already has `host`, it is replaced. A refusal or a fault becomes the `host` of its case, and
        the other cases still run. A case that does not match the OpDef raises InputError, with a
        field such as `cases.3.attrs.axis`.
        """
        cases = list(cases)
        calls, lines = [], []
        for index, case in enumerate(cases):
            with _in_case(index):
                calls.append(self._call_of(case))
                lines.append(encode(calls[-1], self._formats))
        replies = self._process.run([f"0 {line}" for line in lines])
        hosts = [self._host_of(reply) for reply in replies]
        for index, (case, reply) in enumerate(zip(cases, replies, strict=True)):
            with _in_case(index):
                self._check_what_was_read(case, reply)
        estimated = [index for index, reply in enumerate(replies) if reply.get("stand_in")]
        again = iter(self._process.run([f"{v} {lines[i]}" for i in estimated for v in VARIANTS]))
        for index in estimated:
            variants = [self._host_of(next(again)) for _ in VARIANTS]
            hosts[index] = with_marks(hosts[index], variants)
        return _filled(cases, calls, replies, hosts)

    def _call_of(self, case: Case) -> HostCall:
        try:
            return call_of(case, self.definition, self.infers_outputs)
        except InputError as error:
            if error.field == "outputs" and case.outputs is None and self._build.failed:
                raise InputError("outputs", f"{error.message}. {self.notes[0]}") from None
            raise

    def _host_of(self, reply: Reply) -> AnyHost:
        self.is_repeatable &= reply.get("fault") not in ("hang", "ended", "memory")
        host = self._replies.host_of(reply, self._process.limits)
        if isinstance(host, HostRefusal) and (name := self._input_without_value(reply)):
            return HostRefusal(refused=f"{host.refused} (the case gives no `value` for {name})")
        return host

    def _check_what_was_read(self, case: Case, reply: Reply) -> None:
        if reply.get("fault") == "address" and (name := self._input_without_value(reply)):
            field = f"inputs.{reply['missing_value'] - 1}.value"
            raise InputError(field, f"is needed, because the host reads the elements of {name}")
        if self.definition and "attrs_read" in reply:
            check_attrs(case, self.definition, reply["attrs_read"], decided="key" in reply)

    def _input_without_value(self, reply: Reply) -> str | None:
        if not (position := reply.get("missing_value")):
            return None
        return self.definition.inputs[position - 1].name if self.definition else "an input"

    def _choose(self, operators: list[dict[str, Any]], op: str | None) -> dict[str, Any]:
        tiled = {each["type"]: each for each in operators if each["tiling"]}
        defined = [each["type"] for each in operators if each["definition"]]
        for names in ([op] if op else [self.folder.name], [] if op else defined or list(tiled)):
            wanted = set(map(_without_style, names))
            if len(found := [name for name in tiled if _without_style(name) in wanted]) == 1:
                return tiled[found[0]]
        if tiled and (op or not defined or set(defined) & set(tiled)):
            given = f"{op!r} is not defined" if op else "is needed"
            raise InputError("op", f"{given}; this folder has {', '.join(sorted(tiled))}")
        if self._build.failed:
            raise HostBuildError(advice(next(iter(self._build.failed.values()))))
        raise HostBuildError(
            f"no tiling function is registered{' for ' + defined[0] if defined else ''}. Register "
            "one with IMPL_OP_OPTILING or AICore().SetTiling, or give cases that have `host`"
        )


def _without_style(name: str) -> str:
    return name.replace("_", "").lower()


@contextmanager
def _in_case(index: int) -> Iterator[None]:
    try:
        yield
    except HostBuildError:
        raise
    except InputError as error:
        raise InputError(f"cases.{index}.{error.field}", error.message) from None


def _filled(
    cases: list[Case], calls: list[HostCall], replies: list[Reply], hosts: list[AnyHost]
) -> list[Case]:
    """Fill in the cases.

    If InferShape gives no outputs for any case, that is an error. If it fails only for some shapes,
    those are refused.
    """
    inferred = {
        index: inferred_outputs(calls[index], reply["outputs"])
        for index, reply in enumerate(replies)
        if "outputs" in reply
    }
    for index in (index for index, outputs in inferred.items() if outputs is None):
        gave = ", ".join(f"{dtype} {shape or '?'}" for dtype, shape in replies[index]["outputs"])
        text = f"InferShape gave an output of unknown size or type ({gave})"
        if not any(inferred.values()):
            raise InputError(f"cases.{index}.outputs", f"are needed, because {text}")
        hosts[index] = HostRefusal(refused=text)
    filled = []
    for index, case in enumerate(cases):
        update = {"attrs": calls[index].known_attrs, "outputs": inferred.get(index, case.outputs)}
        filled.append(case.model_copy(update={**update, "host": hosts[index]}))
    return filled
