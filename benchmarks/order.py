"""How many missing waits lint finds: `python -m benchmarks.order`. It needs g++.

Each flag or barrier call of up to 20 generated kernels is removed in turn, and so is each SetFlag
with the WaitFlag that follows it. A removal matters if the tests' stand-in for the device then
stops the kernel. The stand-in runs the C++ and tracks every byte, and shares no code with lint.
"""

from __future__ import annotations

import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tests.emitter import harness
from tests.emitter.cases import QUICK
from tests.emitter.checks import Generated
from tests.emitter.row_cases import ROWS
from tilewright.linter.analysis.order.check import problems_of
from tilewright.reader import Keep, Launch, Project, ReadSync, Sources

KERNELS = 20
_SYNC = re.compile(r"AscendC::(SetFlag|WaitFlag|PipeBarrier|SyncAll)\b[^;]*;")
_IS_KEPT = """#include <cstdlib>
inline bool IsKept(int line) {
    return line != std::atoi(std::getenv("FIRST")) && line != std::atoi(std::getenv("LAST"));
}
"""


def removals(source: str) -> Iterator[tuple[int, int]]:
    """The first and the last line of each."""
    calls = {n: found[0] for n, text in _lines(source) if (found := _SYNC.search(text))}
    for line, call in calls.items():
        yield line, line
        if "SetFlag" in call and calls.get(line + 1) == call.replace("Set", "Wait"):
            yield line, line + 1


def _lines(source: str) -> Iterator[tuple[int, str]]:
    return enumerate(source.splitlines(keepends=True), 1)


def _removable(source: str) -> str:
    return "".join(_SYNC.sub(rf"if (IsKept({n})) \g<0>", text) for n, text in _lines(source))


def severity_without(launch: Launch, lines: tuple[int, ...]) -> str:
    """Of the gravest finding. A call is replaced by a step that does nothing."""

    def is_removed(step: object) -> bool:
        return isinstance(step, ReadSync) and step.position.line in lines

    runs = [
        replace(run, trace=[Keep(-1) if is_removed(step) else step for step in run.trace])
        for run in launch.runs
    ]
    changed = replace(launch, runs=runs, worked_out={})
    found = {p.severity for kind in ("race", "flag", "queue") for p in problems_of(changed, kind)}
    return next((each for each in ("error", "warning", "note") if each in found), "nothing")


def _stops(folder: Path, number: int, lines: tuple[int, int]) -> str:
    """What the stand-in says, if it stops the kernel."""
    first, last = lines
    try:
        harness.execute(folder, ("env", f"FIRST={first}", f"LAST={last}", "../demo", str(number)))
    except harness.KernelError as error:
        return str(error).strip()
    return ""


def _measure(kernels: list[Any], library: Path, folder: Path, counts: Counter[Any]) -> None:
    sources = [kernel.project.files[0] for kernel in kernels]
    texts = [
        _IS_KEPT + _removable(source.text) + kernel.files["main.cpp"]
        for kernel, source in zip(kernels, sources, strict=True)
    ]
    harness.compile_together(texts, kernels[0].chip.arch.id, library, folder)
    for number, (kernel, source) in enumerate(zip(kernels, sources, strict=True)):
        harness.write_project(kernel.files, own := folder / str(number))
        harness.run_script(own, "gen_data")
        project, start = (
            Project(kernel.chip, Sources({source.path: source.text})),
            time.process_time(),
        )
        (launch,) = next(project.launches(source.path, {"autoSync": 0}))
        read = time.process_time()
        assert severity_without(launch, ()) == "nothing"
        counts["reading"] += read - start
        counts["checking"] += time.process_time() - read
        assert not _stops(own, number, (0, 0))
        for lines in removals(source.text):
            reason, severity = _stops(own, number, lines), severity_without(launch, lines)
            kind = "one call" if lines[0] == lines[1] else "a set and its wait"
            counts[kind, "matters" if reason else "harmless", severity] += 1
            if bool(reason) == (severity == "nothing"):
                print(f"{kernel.chip.name} {source.path}:{lines[0]}: {severity}; {reason}")


def main() -> None:
    cases = [case for case in QUICK if case.workload["op"] not in ("load", "matmul")]
    cases += [case for case in ROWS if case.workload["op"] == "add_rms_norm"]
    kernels = [Generated(case) for case in cases[:KERNELS]]
    counts = Counter[Any]()
    with tempfile.TemporaryDirectory() as top:
        library = harness.build_standin(Path(top))
        for arch in sorted({kernel.chip.arch.id for kernel in kernels}):
            (folder := Path(top, arch)).mkdir()
            _measure(
                [each for each in kernels if each.chip.arch.id == arch], library, folder, counts
            )
    share = counts.pop("checking") / counts.pop("reading")
    for key, count in sorted(counts.items()):
        print(f"{', '.join(key)}: {count}")
    print(f"{len(kernels)} kernels. Checking the order takes {share:.0%} of the time of reading.")


if __name__ == "__main__":
    main()
