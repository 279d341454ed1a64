"""The time to read one case, against release 0.1.0: `python -m benchmarks.reader [OPERATOR CASES]`.

Release 0.1.0 has no `inspect`. So it lints the kernel with the values that the case's `host` gives,
which is less work: it follows no order between pipes and predicts no time. With no arguments, both
read the same generated kernel with the same values. Times are CPU time, with parsing.
"""

from __future__ import annotations

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import tilewright
from benchmarks.earlier import checkout, python_in
from benchmarks.source_lint import kernel_of
from tilewright.cases import HostDecision
from tilewright.inspection import read_cases, read_operator
from tilewright.inspection.operator import is_host_file

CHIP = "910b2"
_RUNS = 2
_IN_RELEASE = """
import json, sys, time
from app.lint.findings import SourceFile
from app.lint.source.linter import lint_source
from cost_model.chips import find_chip
chip, texts, values, runs = json.load(open(sys.argv[1]))
files, times = [SourceFile(path=path, text=text) for path, text in texts.items()], []
for _ in range(runs):
    start = time.process_time()
    lint_source(find_chip(chip), files, values)
    times.append(time.process_time() - start)
print(min(times))
"""

Job = tuple[str, Mapping[str, str], Mapping[str, object], Callable[[], object]]
"""A name, the files and the values for release 0.1.0, and today's call."""


def generated() -> Iterator[Job]:
    """The size of the output is given, so both prove on all 48 cores that no byte is left out."""
    for lines, total in ((70, 48 * 8192 * 500 - 4096), (200, 48 * 8192 * 500 - 4096)):
        text = kernel_of(lines)
        size = 2 * total * text.count("class Stage")
        values = {"total": total, "tile": 8192, "blockDim": 48, "y:bytes": size}
        files = [{"path": "k.cpp", "text": text}]
        lint = partial(tilewright.lint, CHIP, files=files, values=values)
        yield f"{len(text.splitlines())} lines", {"k.cpp": text}, values, lint


def of_operator(folder: Path, cases: Path) -> Iterator[Job]:
    files = read_operator(folder).files
    texts = {file.path: file.text for file in files if not is_host_file(file.path)}
    for number, case in enumerate(read_cases(cases).values(), 1):
        inspect = partial(tilewright.inspect, CHIP, folder, cases=[case])
        if isinstance(host := case.host, HostDecision):
            values = {"blockDim": host.block_dim, "tilingKey": host.tiling_key}
            values |= {k: v for k, v in host.tiling_data.items() if isinstance(v, int | float)}
            rows = inspect().cases[0].tensors
            dtypes = [getattr(each, "dtype", None) for each in (*case.inputs, *case.outputs)]
            for row, dtype in zip(rows, dtypes, strict=False):
                values |= {f"DTYPE_{row.name.upper()}": dtype} if dtype else {}
            yield f"case {number}", texts, values, inspect


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main(jobs: Iterator[Job]) -> None:
    with checkout() as release, tempfile.TemporaryDirectory() as folder:
        request = Path(folder, "request.json")
        for name, texts, values, work in jobs:
            request.write_text(json.dumps([CHIP, texts, values, _RUNS]), encoding="utf-8")
            then_s = float(python_in(release, "-c", _IN_RELEASE, request))
            now_s = min(seconds(work) for _ in range(_RUNS))
            print(f"{name}: {then_s:.2f} s in 0.1.0, {now_s:.2f} s now, ratio {then_s / now_s:.1f}")


if __name__ == "__main__":
    main(of_operator(*map(Path, sys.argv[1:])) if sys.argv[1:] else generated())
