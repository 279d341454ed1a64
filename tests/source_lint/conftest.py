import pytest

from cost_model.chips import find_chip
from tilewright.inputs import SourceFile
from tilewright.linter.source.plan import lint_source

KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
{before}
extern "C" __global__ __aicore__ void kernel(GM_ADDR x, GM_ADDR y, GM_ADDR tiling)
{{
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buf;
    pipe.InitBuffer(buf, 65536);
    LocalTensor<float> ub = buf.Get<float>();
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float *)x);
    yGm.SetGlobalBuffer((__gm__ float *)y);
    {body}
}}
"""


@pytest.fixture
def lint_files():
    def run(files, chip="910b2", **values):
        sources = [SourceFile(path=path, text=text) for path, text in files.items()]
        return lint_source(find_chip(chip), sources, values)

    return run


@pytest.fixture
def lint(lint_files):
    """Lint statements in a kernel that has `ub` (64 KiB of float), `xGm`, `yGm` and tiling `t`.

    The statements need no waits: `pipe-race` is left out, and has tests of its own.
    """

    def run(body, before="", chip="910b2", **values):
        report = lint_files({"k.cpp": KERNEL.format(before=before, body=body)}, chip, **values)
        findings = tuple(each for each in report.findings if each.rule != "pipe-race")
        return report.model_copy(update={"findings": findings})

    return run


@pytest.fixture
def errors(lint):
    """The rules of the errors that `lint` finds."""

    def run(*arguments, **values):
        return [f.rule for f in lint(*arguments, **values).findings if f.severity == "error"]

    return run
