"""Choose the sources that an operator needs on one chip, and make a program of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.host.cache import Cache, digest
from tilewright.host.compiler import Cause, IdleCompiler
from tilewright.host.errors import HostBuildError
from tilewright.host.linker import link, qualified_name, undefined_symbols
from tilewright.host.objects import Compiled, Objects
from tilewright.host.sources import HostSources

_OP_ADD = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")
_REGISTRATION = re.compile(r"\b(OP_ADD|IMPL_OP_OPTILING)\s*\(\s*(\w+)")
_TILING = re.compile(r"\.\s*(?:Set)?Tiling\s*\(")
_INFER_SHAPE = re.compile(r"\.\s*(?:Set)?InferShape\s*\(")
_TEMPLATE = re.compile(r"\w*REGISTER\w*TEMPLATE\w*\s*\(")
_MAX_SOURCES = 100


@dataclass(frozen=True)
class Build:
    program: Path
    sources: tuple[str, ...]
    failed: dict[str, Cause]
    """Sources that did not compile. None of them registers a tiling function or a template."""
    undefined: tuple[str, ...]
    reads: frozenset[str]
    """The linked sources, and the headers of the user that they include."""

    @property
    def key(self) -> str:
        """The program's name is a hash of all that was compiled."""
        return digest(self.program.name, self.sources, self.failed, self.undefined)


def check_options(include_dirs: Sequence[Path | str], defines: Sequence[str]) -> None:
    for include in include_dirs:
        if not Path(include).is_dir():
            raise InputError("include_dirs", f"{include} is not a folder")
    for define in defines:
        if not re.match(r"[A-Za-z_]\w*($|[=(])", define):
            raise InputError("defines", f"{define!r} is not NAME or NAME=VALUE")


def finished_build(
    folder: Path,
    chip: Chip,
    include_dirs: Sequence[Path],
    defines: Sequence[str],
    cache_dir: Path | None,
) -> str | None:
    """The `build_key` that `build_host` would give, or None if it must compile, or would fail."""
    try:
        check_options(include_dirs, defines)
        sources = HostSources(folder, chip.arch.id)
        return build(Objects(sources, Cache(cache_dir), include_dirs, defines, IdleCompiler())).key
    except InputError:
        return None


def build(objects: Objects) -> Build:
    sources = objects.sources
    done: dict[str, Compiled] = {}
    wanted = sources.own + _registered_elsewhere(sources)
    for source in sorted(wanted, key=lambda source: not _decides_tiling(sources, source)):
        done[source] = objects.compile(source)
        if isinstance(cause := done[source].result, Cause) and _decides_tiling(sources, source):
            raise HostBuildError(advice(cause))
    while True:
        files = [each.result for each in done.values() if isinstance(each.result, Path)]
        undefined = undefined_symbols(objects, files)
        more = _defining(sources, undefined, done)
        if not more or len(done) > _MAX_SOURCES:
            break
        done |= {source: objects.compile(source) for source in more}
    failed = {name: each.result for name, each in done.items() if isinstance(each.result, Cause)}
    program = link(objects, files, undefined)
    if objects.compiler.calls:
        objects.cache.prune()
    linked = tuple(name for name in done if name not in failed)
    reads = frozenset(file for name in linked for file in done[name].reads)
    return Build(program, linked, failed, (*undefined,), reads)


def repeated_registrations(sources: HostSources, linked: Sequence[str]) -> Iterator[str]:
    """Yield notes on tiling functions that are registered twice.

    A forgotten copy of a source is linked too, and may be used instead of the original.
    """
    first: dict[tuple[str, str], str] = {}
    for file in linked:
        for macro, op in _REGISTRATION.findall(sources.text(file)):
            if (other := first.setdefault((macro, op), file)) != file:
                yield f"{other} and {file} both have {macro}({op}). If one is a copy, remove it."


def advice(cause: Cause) -> str:
    if cause.missing_header:
        return f"{cause}. Add its folder as an include folder, or give cases that have `host`"
    return (
        f"{cause}. If this code builds with CANN, add the include folder or the macro definition "
        "that it needs. If it uses a part of CANN that Tilewright's headers do not have, give "
        "cases that have `host`"
    )


def _decides_tiling(sources: HostSources, source: str) -> bool:
    """Whether the file affects the tiling.

    Without such a file, the program would silently give a different result.
    """
    return any(mark.search(sources.text(source)) for mark in (_OP_ADD, _TILING, _TEMPLATE))


def _registered_elsewhere(sources: HostSources) -> list[str]:
    """Find the files with the tiling function and InferShape, if the chip's own sources do not have
    them.
    """
    text = "\n".join(map(sources.text, sources.own))
    types = _OP_ADD.findall(text)
    names_type = re.compile(rf"\(\s*(?:{'|'.join(types)})\s*[,)]")
    found: list[str] = []
    for mark in (_TILING, _INFER_SHAPE):
        if mark.search(text):
            continue
        others = [file for file in sources.for_other_chips if mark.search(sources.text(file))]
        if types and not others and (mark is _TILING or found):
            texts = {file: sources.text(file) for file in sources.neighbours()}
            others = [
                f for f, code in texts.items() if names_type.search(code) and mark.search(code)
            ]
        found += others
    return list(dict.fromkeys(found))


def _defining(sources: HostSources, symbols: Sequence[str], done: dict[str, Compiled]) -> list[str]:
    """The sources, not yet tried, that seem to define one of the symbols."""
    if not symbols:
        return []
    definition = re.compile("|".join(sorted({_definition_pattern(symbol) for symbol in symbols})))
    read = {file for each in done.values() if isinstance(each.result, Path) for file in each.reads}
    candidates = dict.fromkeys([*sources.for_other_chips, *sources.beside(read)])
    return [
        file for file in candidates if file not in done and definition.search(sources.text(file))
    ]


def _definition_pattern(symbol: str) -> str:
    *scopes, name = map(re.escape, qualified_name(symbol))
    if symbol.startswith("_ZT") or re.search(rf"{name}[CD]\d", symbol):
        return rf"\b{name}::~?\w+\s*\([^;{{]*\{{"
    scope = rf"(?:{scopes[-1]}::)?" if scopes else ""
    return rf"[\s*&]{scope}{name}\s*\([^;{{()]*\)[\s\w]*\{{"
