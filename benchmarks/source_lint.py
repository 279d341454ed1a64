"""Time to lint kernel source: `python -m benchmarks.source_lint [DIRECTORY CHIP]`.

With no arguments: a generated kernel at two sizes, and input that is built to hang a linter. With a
directory: every folder of kernels under it, with no values, to count coverage and list the errors.
"""

from __future__ import annotations

import gc
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from cost_model.chips import find_chip
from tilewright.inputs import SourceFile
from tilewright.linter.findings import LintReport
from tilewright.linter.source.includes import SOURCE_SUFFIXES, read_sources
from tilewright.linter.source.plan import lint_source

_STAGE = """
template <typename T>
class Stage{n} {{
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const Tiling &tiling, TPipe *pipe)
    {{
        uint32_t share = (tiling.total + GetBlockNum() - 1) / GetBlockNum();
        uint32_t start = GetBlockIdx() * share;
        length = tiling.total - start < share ? tiling.total - start : share;
        xGm.SetGlobalBuffer((__gm__ T *)x + start);
        yGm.SetGlobalBuffer((__gm__ T *)y + start + {n}ull * tiling.total);
        pipe->Reset();
        pipe->InitBuffer(inQueue, 2, tiling.tile * sizeof(T));
        pipe->InitBuffer(outQueue, 2, tiling.tile * sizeof(T));
        tile = tiling.tile;
    }}
    __aicore__ inline void Process()
    {{
        for (uint32_t done = 0; done < length; done += tile) {{
            uint32_t count = length - done < tile ? length - done : tile;
            CopyIn(done, count);
            Compute(count);
            CopyOut(done, count);
        }}
    }}

private:
    __aicore__ inline void CopyIn(uint32_t offset, uint32_t count)
    {{
        LocalTensor<T> x = inQueue.AllocTensor<T>();
        DataCopyExtParams copy{{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0}};
        DataCopyPadExtParams<T> pad{{false, 0, 0, 0}};
        DataCopyPad(x, xGm[offset], copy, pad);
        inQueue.EnQue(x);
    }}
    __aicore__ inline void Compute(uint32_t count)
    {{
        LocalTensor<T> x = inQueue.DeQue<T>();
        LocalTensor<T> y = outQueue.AllocTensor<T>();
        Muls(y, x, static_cast<T>({n}), count);
        PipeBarrier<PIPE_V>();
        Exp(y, y, count);
        outQueue.EnQue(y);
        inQueue.FreeTensor(x);
    }}
    __aicore__ inline void CopyOut(uint32_t offset, uint32_t count)
    {{
        LocalTensor<T> y = outQueue.DeQue<T>();
        DataCopyExtParams copy{{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0}};
        DataCopyPad(yGm[offset], y, copy);
        outQueue.FreeTensor(y);
    }}

    TQue<TPosition::VECIN, 1> inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    GlobalTensor<T> xGm, yGm;
    uint32_t length, tile;
}};
"""
_ENTRY = """
extern "C" __global__ __aicore__ void stages(GM_ADDR x, GM_ADDR y, GM_ADDR tilingGm)
{{
    GET_TILING_DATA_WITH_STRUCT(Tiling, tiling, tilingGm);
    TPipe pipe;
{calls}}}
"""
_CALL = "    Stage{n}<half> op{n};\n    op{n}.Init(x, y, tiling, &pipe);\n    op{n}.Process();\n"
_VALUES = {"total": 48 * 8192 * 500, "tile": 8192, "blockDim": 48}

_KERNEL = "__global__ __aicore__ void k(GM_ADDR x) {{ {} }}"
HOSTILE = {
    "endless loop": _KERNEL.format("int i = 0; while (true) { i++; }"),
    "nested endless loops": _KERNEL.format("int i = 0; " + "for (;;) { i++; " * 8 + "}" * 8),
    "recursion": "int f(int n) { return f(n + 1) + f(n + 2); }" + _KERNEL.format("f(0);"),
    "wide recursion": "int f(int n) { return n ? f(n - 1) + f(n - 1) : 1; }"
    + _KERNEL.format("f(30);"),
    "template recursion": "template <int N> struct A { static constexpr int v = A<N + 1>::v; };"
    + _KERNEL.format("int v = A<0>::v;"),
    "macro bomb": "#define M0 x\n"
    + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
    + _KERNEL.format("M40"),
    "deep nesting": _KERNEL.format("int v = " + "(" * 50_000 + "1" + ")" * 50_000 + ";"),
    "long expression": _KERNEL.format("int v = 1" + " + 1" * 20_000 + ";"),
    "self-include": '#include "k.cpp"\n#include "k.cpp"\n',
}


def kernel_of(lines: int) -> str:
    """A kernel of about so many lines, all of which run, 500 tiles a stage on 48 cores."""
    stages = range(round(lines / (_STAGE + _CALL).count("\n")))
    head = "using namespace AscendC;\nstruct Tiling { uint32_t total; uint32_t tile; };\n"
    calls = "".join(_CALL.format(n=n) for n in stages)
    return head + "".join(_STAGE.format(n=n) for n in stages) + _ENTRY.format(calls=calls)


def _timed(text: str, values: Mapping[str, int], runs: int) -> tuple[float, LintReport]:
    times_ms = []
    for _ in range(runs):
        gc.collect()  # What the run before left behind.
        start = time.process_time()
        report = lint_source(find_chip("910b2"), [SourceFile(path="k.cpp", text=text)], values)
        times_ms.append((time.process_time() - start) * 1000)
    return min(times_ms), report


def speed() -> None:
    first_ms = None
    for lines in (1_000, 10_000):
        text = kernel_of(lines)
        time_ms, report = _timed(text, _VALUES, 5)
        first_ms = first_ms or time_ms
        assert report.coverage
        print(
            f"{len(text.splitlines()):>6} lines: {time_ms:6.0f} ms of CPU, "
            f"{time_ms / first_ms:4.1f}x; {report.coverage.summary}"
        )
    for name, text in HOSTILE.items():
        time_ms, report = _timed(text, {}, 1)
        print(f"{name:>22}: {time_ms:5.0f} ms; {[f.message for f in report.findings][:1]}")


def survey(directory: Path, chip: str) -> None:
    folders: dict[Path, list[Path]] = {}
    for path in sorted(directory.rglob("*")):
        if path.suffix in SOURCE_SUFFIXES and b"DataCopy" in path.read_bytes():
            folders.setdefault(path.parent, []).append(path)
    seen = checked = 0
    for paths in folders.values():
        report = lint_source(find_chip(chip), read_sources(paths), {})
        assert report.coverage
        seen += report.coverage.copies_seen
        checked += report.coverage.copies_checked
        for finding in report.findings:
            if finding.severity == "error":
                print(f"{finding.path}:{finding.line}: {finding.rule}: {finding.message}")
    print(f"{sum(map(len, folders.values()))} files; checked {checked} of {seen} copies")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        survey(Path(sys.argv[1]), sys.argv[2])
    else:
        speed()
