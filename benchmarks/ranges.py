"""The cost of `lint --run-host` for 500 and for 5,000 shapes: `python -m benchmarks.ranges`.

Times are CPU seconds of this process and its children, with the host already built. Each run has
the default budget of kernel evaluations.
"""

from __future__ import annotations

import shutil
import tempfile
from functools import partial
from pathlib import Path

import tilewright
from benchmarks.host import EXAMPLES, timed


def measure(folder: Path) -> None:
    file = folder / "tilewright-ranges.yaml"
    text = file.read_text()
    lint = partial(tilewright.lint, "910b2", paths=folder, run_host=True)
    file.write_text(f"{text}shapes: 20\nevaluations: 1\n")
    lint()
    seconds = []
    for shapes in (500, 5000):
        file.write_text(f"{text}shapes: {shapes}\n")
        spent_s, report = timed(lint)
        seconds.append(spent_s)
        evaluations = sum(entry.evaluations for entry in report.ranges)
        print(f"{folder.name}: {shapes:,} shapes, {evaluations} evaluations, {spent_s:.1f} s")
    print(f"  5,000 shapes cost {seconds[1] / seconds[0]:.2f} times what 500 do")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        operators = shutil.copytree(EXAMPLES, Path(scratch, "operators"))
        for name in ("row_scale", "leaky_relu"):
            measure(operators / name)


if __name__ == "__main__":
    main()
