"""One cause gives one finding, and notes are listed only on request."""

import json

import pytest

KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR y) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    GlobalTensor<half> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ half*)x);
    yGm.SetGlobalBuffer((__gm__ half*)y);
    pipe.InitBuffer(in, 1, TILE * 2);
    pipe.InitBuffer(out, 1, TILE * 2);
    for (uint32_t i = 0; i < 64; i++) {
        LocalTensor<half> a = in.AllocTensor<half>();
        DataCopy(a, xGm[i * TILE], TILE);
        in.EnQue(a);
        a = in.DeQue<half>();
        LocalTensor<half> b = out.AllocTensor<half>();
        CALL(b, a, TILE);
        in.FreeTensor(a);
        out.EnQue(b);
        b = out.DeQue<half>();
        DataCopy(yGm[i * TILE], b, TILE);
        out.FreeTensor(b);
    }
}
"""


def kernel(tile, call="Exp"):
    return KERNEL.replace("TILE", str(tile)).replace("CALL", call)


def test_queues_that_share_a_saving_are_one_finding_with_one_fix(lint_files):
    (found,) = lint_files({"k.cpp": kernel(16384)}, "910b2", blockDim=1).findings
    assert (found.rule, found.severity, found.line) == ("single-buffer", "warning", 11)
    assert found.message.endswith("(also at line 12)")
    assert [(edit.line, edit.text) for edit in found.fix.edits] == [(11, "2"), (12, "2")]


@pytest.mark.parametrize(
    ("chip", "tile", "severity"), [("910b2", 48 * 1024, "note"), ("950pr", 63 * 1024, "warning")]
)
def test_the_reserve_is_a_warning_only_if_a_call_may_use_it(lint_files, chip, tile, severity):
    findings = lint_files({"k.cpp": kernel(tile)}, chip, blockDim=1).findings
    assert [(f.rule, f.severity) for f in findings] == [("reserved-memory", severity)]


@pytest.mark.parametrize("command", ["lint", "inspect"])
def test_notes_are_counted_and_listed_on_request(cli, tmp_path, command):
    (path := tmp_path / "k.cpp").write_text(kernel(48 * 1024), "utf-8")
    run = (command, path, "--chip", "910b2", "--value", "blockDim=1")
    _, quiet, _ = cli(*run)
    assert "note[" not in quiet
    assert "the last 8448 B are in the reserved part" in quiet
    assert "--show-notes lists 1 note." in quiet
    for flags in (["--show-notes"], ["--fail-on", "note"]):
        assert "note[reserved-memory]" in cli(*run, *flags)[1]


def test_a_cause_in_several_cases_is_described_once(cli, tmp_path):
    (path := tmp_path / "k.cpp").write_text(kernel(16384), "utf-8")
    tensor = {"shape": [64, 16384], "dtype": "half"}
    host = {"tiling_key": 0, "block_dim": 1, "workspace_bytes": 0, "tiling_data": {}}
    case = json.dumps({"inputs": [tensor], "outputs": [tensor], "host": host})
    (cases := tmp_path / "cases.jsonl").write_text(f"{case}\n{case}\n", "utf-8")
    _, text, _ = cli("inspect", path, "--chip", "910b2", "--cases", cases)
    assert text.count("cannot overlap") == 1
    assert "warning[single-buffer] as in case 1" in text
    assert "Found 1 warning in 2 cases" in text


def test_calls_that_overrun_one_buffer_are_one_finding(lint_files):
    source = kernel(128).replace("Exp(b, a, 128);", "Exp(a, a, 256);\nAbs(a, a, 256);")
    findings = lint_files({"k.cpp": source}, "910b2", blockDim=1).findings
    (found,) = (each for each in findings if each.rule == "copy-out-of-bounds")
    assert (found.line, found.message.endswith("(also at line 20)")) == (19, True)
