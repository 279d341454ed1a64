"""What every operator's build shares: our headers under the vendor's names, and the driver."""

from __future__ import annotations

import os
import tomllib
from functools import cached_property
from pathlib import Path

from tilewright.host.cache import Cache, digest, file_digest, holds, put
from tilewright.host.compiler import FLAGS, Compiler, first_cause
from tilewright.host.errors import HostBuildError

_HERE = Path(__file__).parent
_NAMES = _HERE / "vendor_headers.toml"
_HEADER_TIME = 10**9
"""Two processes may write a header, and clang refuses a precompiled header if its time changes."""
_PRECOMPILED = "prelude.h.gch"
_MIN_SOURCES_TO_PRECOMPILE = 3
"""Precompiling the header takes about as long as compiling this many sources without it."""


class Toolkit:
    """It is built once for each compiler and each version of our headers.

    Its files are checked, and made again if they are missing or damaged, when a build first needs
    them. The first operator with enough sources adds the precompiled header, which all later ones
    use.
    """

    def __init__(self, compiler: Compiler, cache: Cache, source_count: int) -> None:
        self._compiler, self._cache, self._source_count = compiler, cache, source_count
        files = [_NAMES, *sorted(_HERE.glob("include/*/*.h")), *sorted(_HERE.glob("driver/*"))]
        self.name = digest(compiler.identity, [file_digest(file) for file in files]) + ".toolkit"

    @property
    def flags(self) -> tuple[str | Path, ...]:
        """Our headers are given as system headers, so a header of the repository with the same name
        is found first.
        """
        return (*FLAGS, "-isystem", self.folder / "include", "-include", self.folder / "prelude.h")

    @property
    def driver(self) -> Path:
        return self.folder / "driver.o"

    @cached_property
    def folder(self) -> Path:
        folder = self._cache.folder / self.name
        with self._cache.draft() as draft:
            for name, data in _headers().items():
                if not holds(folder / name, data):
                    (draft / "header").write_bytes(data)
                    os.utime(draft / "header", (_HEADER_TIME, _HEADER_TIME))
                    put(draft / "header", folder / name)
        os.utime(folder)
        # These are compiled from their final folder, because a precompiled header records the
        # paths of its sources.
        self._compile(folder, "driver.o", "-g0", "-c", _HERE / "driver" / "main.cpp")
        if self._source_count >= _MIN_SOURCES_TO_PRECOMPILE or (folder / _PRECOMPILED).exists():
            self._compile(folder, _PRECOMPILED, "-x", "c++-header", folder / "prelude.h")
        return folder

    def _compile(self, folder: Path, target: str, *arguments: str | Path) -> None:
        if self._cache.find(f"{self.name}/{target}"):
            return
        compiler, flags = self._compiler, (*FLAGS, "-isystem", folder / "include")
        with self._cache.draft() as draft:
            output = compiler.run([*flags, *arguments, "-o", draft / target], draft)
            if output is not None or not (draft / target).exists():
                raise HostBuildError(
                    f"{compiler.words[0]} cannot compile C++17: {first_cause(output or '')}. "
                    "Set CXX to a recent g++ or clang++"
                )
            self._cache.keep(draft / target, f"{self.name}/{target}")


def _headers() -> dict[Path, bytes]:
    """By their paths in the toolkit's folder."""
    own = {path.relative_to(_HERE): path.read_bytes() for path in _HERE.glob("include/*/*.h")}
    own[Path("prelude.h")] = b'#include "tilewright/prelude.h"\n'
    table = tomllib.loads(_NAMES.read_text(encoding="utf-8"))
    texts = {
        name: "" if own == "prelude.h" else f'#include "tilewright/{own}"\n'
        for own, names in table["headers"].items()
        for name in names
    }
    files = {Path(p, name): text for p in ("", *table["folders"]) for name, text in texts.items()}
    for path in (Path(p, name) for p in ("", "op_common") for name in table["empty"]):
        files[path] = f"#if __has_include_next(<{path}>)\n#include_next <{path}>\n#endif\n"
    return own | {"include" / path: text.encode() for path, text in files.items()}
