"""Compile one source file, or find the result in the cache. A compile error is cached too."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from tilewright.host.cache import Cache, digest, file_digest
from tilewright.host.compiler import Cause, Compiler, first_cause
from tilewright.host.errors import HostBuildError
from tilewright.host.sources import HostSources
from tilewright.host.toolkit import Toolkit

_MAX_ADDED_FOLDERS = 12
_HEADER = re.compile(rb'include(?:_next)?[ \t(]*["<]([^">\n\0]+)[">]')
"""Also in `__has_include`."""


@dataclass(frozen=True)
class Compiled:
    source: str
    reads: tuple[str, ...]
    """The files of the operator and its repository that the result depends on."""
    result: Path | Cause


class Objects:
    def __init__(
        self,
        sources: HostSources,
        cache: Cache,
        include_dirs: Sequence[Path],
        defines: Sequence[str],
        compiler: Compiler | None = None,
    ) -> None:
        self.compiler, self.sources, self.cache = compiler or Compiler(), sources, cache
        self.toolkit = Toolkit(self.compiler, cache, len(sources.own))
        given = [sources.relative(folder.resolve()) for folder in include_dirs]
        self._folders = given + sources.include_folders()
        self._defines = [f"-D{define}" for define in defines]
        self._read_state = functools.cache(self._state_of)
        self._exists = functools.cache(lambda file: os.path.isfile(f"{sources.folder}/{file}"))  # noqa: PTH113

    def compile(self, source: str) -> Compiled:
        """A header that is not found is looked for in the repository, and its folder is added."""
        compiled = self._cached(source)
        for _ in range(_MAX_ADDED_FOLDERS):
            header = isinstance(compiled.result, Cause) and compiled.result.missing_header
            folder = header and self.sources.folder_with(header)
            if not folder or folder in self._folders:
                break
            self._folders.append(folder)
            compiled = self._cached(source)
        return compiled

    def _cached(self, source: str) -> Compiled:
        flags = [*self._defines, *(f"-I{folder}" for folder in self._folders)]
        # A new header in the operator can hide one that was read, so the names of its headers are a
        # part of the key.
        key = digest(self.toolkit.name, flags, self.sources.headers, source)
        key = digest(key, file_digest(self.sources.folder / source))
        if (listed := self.cache.read(f"{key}.reads")) is not None:
            reads = tuple(json.loads(listed))
            name = self._name(key, reads)
            if path := self.cache.find(f"{name}.o"):
                return Compiled(source, reads, path)
            if (cause := self.cache.read(f"{name}.error")) is not None:
                return Compiled(source, reads, Cause(*json.loads(cause)))
        return self._compile(source, flags, key)

    def _compile(self, source: str, flags: list[str], key: str) -> Compiled:
        with self.cache.draft() as draft:
            target, rule = draft / "source.o", draft / "source.d"
            command = [*self.toolkit.flags, *flags, "-MMD", "-MF", rule, "-MT", "all", source]
            output = self.compiler.run([*command, "-c", "-o", target], self.sources.folder)
            cause = None if output is None else first_cause(output)
            if cause and not cause.path:
                raise HostBuildError(f"the compiler failed on {source}: {cause}")
            if cause:  # A failed run leaves no complete list of what it read.
                command[command.index("-MMD")] = "-MM"
                self.compiler.run([*command, "-MG"], self.sources.folder)
            reads = _prerequisites(rule)
            if cause and cause.path and (header := cause.missing_header):
                reads += [
                    f"{folder}/{header}" for folder in (*self._folders, Path(cause.path).parent)
                ]
            name = self._name(key, reads)
            self.cache.write(f"{key}.reads", json.dumps(reads))
            if not cause:
                return Compiled(source, tuple(reads), self.cache.keep(target, f"{name}.o"))
            if rule.exists():
                self.cache.write(f"{name}.error", json.dumps(astuple(cause)))
            return Compiled(source, tuple(reads), cause)

    def _name(self, key: str, reads: Sequence[str]) -> str:
        """A new header can hide one that was read, so each place where one could be counts."""
        states = {file: self._read_state(file) for file in reads}
        headers = {name for _, names in states.values() for name in names}
        places = [f"{folder}/{name}" for folder in self._folders for name in sorted(headers)]
        for file, (_, names) in states.items():
            places += (f"{file.rpartition('/')[0] or '.'}/{name}" for name in names)
        return digest(key, states, list(filter(self._exists, places)))

    def _state_of(self, file: str) -> tuple[str | None, list[str]]:
        """The hash of a file, and the headers that it names."""
        try:
            data = (self.sources.folder / file).read_bytes()
        except OSError:
            return None, []
        return hashlib.sha256(data).hexdigest(), list(map(os.fsdecode, _HEADER.findall(data)))


def _prerequisites(rule: Path) -> list[str]:
    """The files in a make rule, without our own headers."""
    text = rule.read_text(errors="surrogateescape") if rule.exists() else ""
    words = re.findall(r"(?:\\[ #]|\S)+", text.replace("\\\n", " ").partition(":")[2])
    files = (re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words)
    return [file for file in files if ".toolkit/" not in file]
