"""The cost of building and running host code: `python -m benchmarks.host [OPERATOR...]`.

Times are CPU seconds of this process and its children. The compiler's own time is that of compiling
and linking the operator's files with the same flags and headers, but no precompiled header.
"""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from cost_model.chips import find_chip
from tilewright.cases import Case, Tensor
from tilewright.host import HostProgram, build_host
from tilewright.host.cache import Cache
from tilewright.host.compiler import FLAGS, LINK_FLAGS, Compiler
from tilewright.host.sources import HostSources
from tilewright.host.toolkit import Toolkit

EXAMPLES = Path(__file__).parents[1] / "examples" / "operators"
CHIP = find_chip("910b2")
T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = sum(os.times()[:4])
    result = work()
    return sum(os.times()[:4]) - start, result


def compile_directly(program: HostProgram, cache: Cache) -> None:
    compiler = Compiler()
    toolkit = Toolkit(compiler, cache, len(program.sources))
    flags = [*FLAGS, "-isystem", toolkit.folder / "include", "-include", "tilewright/prelude.h"]
    flags += [f"-I{name}" for name in HostSources(program.folder, CHIP.arch.id).include_folders()]
    with cache.draft() as draft:
        link = [*LINK_FLAGS, "-Wl,--unresolved-symbols=ignore-all", toolkit.driver]
        output = compiler.run([*flags, *program.sources, *link, "-o", draft / "a"], program.folder)
    if output is not None:
        raise SystemExit(output)


def measure_builds(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        cache = Cache(Path(name))
        count = len(HostSources(folder, CHIP.arch.id).own)
        shared_s, _ = timed(lambda: Toolkit(Compiler(), cache, count))
        first_s, program = timed(lambda: build_host(folder, CHIP, cache_dir=Path(name)))
        second_s, again = timed(lambda: build_host(folder, CHIP, cache_dir=Path(name)))
        own_s, _ = timed(lambda: compile_directly(program, cache))
    print(f"{folder.name}: {len(program.sources)} files, the compiler's own time is {own_s:.2f} s")
    print(f"  first build on this machine: {(shared_s + first_s) / own_s:.2f} times that")
    print(f"  first build, without the shared part: {first_s / own_s:.2f} times that")
    print(f"  second build: {again.compiler_calls} compiler calls, {second_s:.2f} s")


def measure_cases() -> None:
    with tempfile.TemporaryDirectory() as name:
        program = build_host(EXAMPLES / "leaky_relu", CHIP, cache_dir=Path(name))
        cases = [Case(inputs=(Tensor(shape=(n, 777), dtype="float16"),)) for n in range(1, 5001)]
        first_s, _ = timed(lambda: program.run(cases[:1]))
        all_s, _ = timed(lambda: program.run(cases))
    print(f"leaky_relu: {first_s:.2f} s for the first case, which reads the struct's layout")
    print(f"  then {all_s / len(cases) * 1e6:.0f} us a case, in a run of {len(cases):,}")


def main() -> None:
    for folder in sys.argv[1:] or [EXAMPLES / "row_scale", EXAMPLES / "leaky_relu"]:
        measure_builds(Path(folder))
    measure_cases()


if __name__ == "__main__":
    main()
