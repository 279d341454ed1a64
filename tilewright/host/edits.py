"""Compile host code as if some of its files had other contents. The files on disk do not change."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path

from tilewright.host.cache import Cache, digest
from tilewright.host.compiler import Cause, first_cause
from tilewright.host.errors import HostBuildError
from tilewright.host.objects import Compiled, Objects
from tilewright.host.sources import HostSources

Edits = Mapping[Path, bytes]
"""The new contents of files, by their resolved paths."""


class EditedObjects(Objects):
    """Only a source that reads an edited file is compiled again, from a copy of what it reads."""

    def __init__(
        self,
        sources: HostSources,
        cache: Cache,
        include_dirs: Sequence[Path],
        defines: Sequence[str],
        edits: Edits,
    ) -> None:
        super().__init__(sources, cache, include_dirs, defines)
        self._edits = edits

    def compile(self, source: str) -> Compiled:
        plain = super().compile(source)
        paths = {file: (self.sources.folder / file).resolve() for file in plain.reads}
        edited = {file: self._edits[path] for file, path in paths.items() if path in self._edits}
        if not edited or isinstance(plain.result, Cause):
            return plain
        name = digest(plain.result.name, sorted(edited.items()))
        if (cause := self.cache.read(f"{name}.error")) is not None:
            return replace(plain, result=Cause(*json.loads(cause)))
        result = self.cache.find(f"{name}.o") or self._compile_copy(plain, edited, name)
        return replace(plain, result=result)

    def _compile_copy(self, plain: Compiled, edited: dict[str, bytes], name: str) -> Path | Cause:
        real = self.sources.folder
        with self.cache.draft() as draft:
            # The copy is as deep as the original, so that every `..` stays inside the draft.
            folder = draft / real.relative_to(real.anchor)
            for file in plain.reads:
                if Path(file).is_absolute():
                    continue
                for parent in Path(file).parents:
                    Path(os.path.normpath(folder / parent)).mkdir(parents=True, exist_ok=True)
                data = edited[file] if file in edited else (real / file).read_bytes()
                Path(os.path.normpath(folder / file)).write_bytes(data)
            # An edit may make `#if` include a header that was not copied.
            folders = [*self._folders, *(real / each for each in self._folders)]
            flags = [*self.toolkit.flags, *self._defines, *(f"-I{each}" for each in folders)]
            target = draft / "source.o"
            output = self.compiler.run([*flags, plain.source, "-c", "-o", target], folder)
            if output is None:
                return self.cache.keep(target, f"{name}.o")
        cause = first_cause(output)
        if not cause.path:
            raise HostBuildError(f"the compiler failed on {plain.source}: {cause}")
        self.cache.write(f"{name}.error", json.dumps(astuple(cause)))
        return cause
