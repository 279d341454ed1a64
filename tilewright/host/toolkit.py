"""What every operator's build shares: our headers under the vendor's names, and the driver."""

from __future__ import annotations

import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tilewright.host.cache import Cache, digest, file_digest
from tilewright.host.compiler import FLAGS, Compiler, first_cause
from tilewright.host.errors import HostBuildError

_HERE = Path(__file__).parent
_NAMES = _HERE / "vendor_headers.toml"
_MIN_SOURCES_TO_PRECOMPILE = 3
"""Precompiling the header takes about as long as compiling this many sources without it."""


@dataclass(frozen=True)
class Toolkit:
    folder: Path

    @property
    def flags(self) -> tuple[str | Path, ...]:
        """Our headers are given as system headers, so a header of the repository with the same name
        is found first.
        """
        return (*FLAGS, "-isystem", self.folder / "include", "-include", self.folder / "prelude.h")

    @property
    def driver(self) -> Path:
        return self.folder / "driver.o"


def find_toolkit(compiler: Compiler, cache: Cache, source_count: int) -> Toolkit:
    """Return the toolkit. It is built once for each compiler and each version of our headers.

    The first operator with enough sources adds the precompiled header, which all later ones use.
    """
    files = [_NAMES, *sorted(_HERE.glob("include/*/*.h")), *sorted(_HERE.glob("driver/*"))]
    name = digest(compiler.identity, [file_digest(file) for file in files]) + ".toolkit"
    if not cache.find(name):
        with cache.draft() as draft:
            _write_headers(draft / name)
            cache.keep(draft / name, name)
    toolkit = Toolkit(cache.folder / name)
    # These are compiled in their final folder, because a precompiled header records the paths of
    # its sources.
    targets = {toolkit.driver.name: ("-g0", "-c", _HERE / "driver" / "main.cpp")}
    if source_count >= _MIN_SOURCES_TO_PRECOMPILE:
        targets["prelude.h.gch"] = ("-x", "c++-header", toolkit.folder / "prelude.h")
    flags = (*FLAGS, "-isystem", toolkit.folder / "include")
    for target, arguments in targets.items():
        if not (toolkit.folder / target).exists():
            with cache.draft() as draft:
                output = compiler.run([*flags, *arguments, "-o", draft / target], draft)
                if output is not None or not (draft / target).exists():
                    raise HostBuildError(
                        f"{compiler.words[0]} cannot compile C++17: {first_cause(output or '')}. "
                        "Set CXX to a recent g++ or clang++"
                    )
                cache.keep(draft / target, f"{name}/{target}")
    return toolkit


def _write_headers(folder: Path) -> None:
    shutil.copytree(_HERE / "include", folder / "include")
    (folder / "prelude.h").write_text('#include "tilewright/prelude.h"\n')
    table = tomllib.loads(_NAMES.read_text(encoding="utf-8"))
    texts = {
        name: "" if own == "prelude.h" else f'#include "tilewright/{own}"\n'
        for own, names in table["headers"].items()
        for name in names
    }
    files = {Path(p, name): text for p in ("", *table["folders"]) for name, text in texts.items()}
    for path in (Path(p, name) for p in ("", "op_common") for name in table["empty"]):
        files[path] = f"#if __has_include_next(<{path}>)\n#include_next <{path}>\n#endif\n"
    for path, text in files.items():
        (folder / "include" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "include" / path).write_text(text)
