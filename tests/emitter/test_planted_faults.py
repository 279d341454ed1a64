"""The proof can fail: a fault planted in a good kernel is caught."""

import re

import pytest

from tests.emitter.cases import Case
from tests.emitter.checks import Generated
from tests.emitter.harness import KernelError, run_project

ROWS = Case(
    "910b2",
    {
        "op": "fused",
        "formula": "x * x + x",
        "dtype": "float32",
        "shape": [37, 50],
        "strides": [61, 1],
    },
    {"tile": [4, 50], "cores": 2, "buffers": 2},
)
SPLIT = Case(
    "910b2",
    {"op": "sum", "dtype": "float32", "shape": [40, 16], "axes": [0]},
    {"tile": [4, 16], "cores": 3},
)
TURNED = Case(
    "910b2",
    {"op": "permute", "dtype": "float16", "shape": [32, 64], "perm": [1, 0]},
    {"tile": [32, 64], "cores": 1},
)


def _without(event):
    """Both halves of a flag, so that what is caught is the race and not an unpaired flag."""
    return rf".*<HardEvent::{event}>.*\n", ""


FAULTS = {
    "stride one too long": (ROWS, r"11 \* sizeof", "12 * sizeof", "outside tensor|are wrong"),
    "stride one too short": (ROWS, r"11 \* sizeof", "10 * sizeof", "are wrong"),
    "no wait for the load": (ROWS, *_without("MTE2_V"), "V touches .* without a wait for MTE2"),
    "no wait for the result": (ROWS, *_without("V_MTE3"), "MTE3 touches .* without a wait for V"),
    "input reused early": (ROWS, *_without("V_MTE2"), "without a wait"),
    "output reused early": (ROWS, *_without("MTE3_V"), "V touches .* without a wait for MTE3"),
    "a wait alone deleted": (ROWS, r".*WaitFlag<HardEvent::V_MTE2>\(set\).*\n", "", "set twice"),
    "no vector barrier": (ROWS, r".*PipeBarrier<PIPE_V>.*\n", "", "without a wait for V"),
    "short count": (ROWS, r"(Mul\(.*)\);", r"\1 - 8);", "poison"),
    "unaligned address": (
        ROWS,
        r"DataCopyPad\(xLocal\[set\],",
        "DataCopyPad(xLocal[set][1],",
        "multiple of 32",
    ),
    "past the buffer": (
        ROWS,
        r"DataCopyPad\(xLocal\[set\],",
        "DataCopyPad(xLocal[set][8],",
        "outside its tensor",
    ),
    "a counter that overflows": (ROWS, "turn = 0", "turn = INT32_MAX - 1", "integer overflow"),
    "a set that is not there": (
        ROWS,
        r"DataCopyPad\(xLocal\[set\],",
        "DataCopyPad(*(xLocal + set + 1 - core),",
        "AddressSanitizer|insufficient space",
    ),
    "a band transposed in one call": (
        TURNED,
        r"(TransposeRows<half>.*), 3, 0, 0\);\n.*TransposeRows<half>.*",
        r"\1, 4, 0, 0);",
        "the CPU debugger wants a tensor of 4128 bytes, not 4096",
    ),
    "no barrier between cores": (
        SPLIT,
        r"AscendC::SyncAll\(\)",
        "AscendC::PipeBarrier<PIPE_ALL>()",
        "another core",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault, standin, tmp_path):
    case, pattern, replacement, complaint = FAULTS[fault]
    files = Generated(case).files
    path = next(iter(files))
    files[path], changes = re.subn(pattern, replacement, files[path])
    assert changes
    with pytest.raises(KernelError, match=complaint):
        run_project(files, "2201", standin, tmp_path)


@pytest.mark.parametrize("case", [ROWS, SPLIT, TURNED], ids=str)
def test_the_kernels_are_right_without_a_fault(case, standin, tmp_path):
    Generated(case).run(standin, tmp_path)


@pytest.mark.parametrize(
    ("pattern", "replacement", "complaint"),
    [
        (r"(.*Mul\(.*\n)(.*PipeBarrier.*\n)", r"\1\2\1\2", "'Mul', 'calls'.: '20 made, 10"),
        (r"(Mul\(.*), count\);", r"\1, 224);", "'Mul', 'repeats'.: '40 made, 37"),
    ],
)
def test_work_that_is_not_priced_is_caught(pattern, replacement, complaint, standin, tmp_path):
    kernel = Generated(ROWS)
    path = next(iter(kernel.files))
    kernel.files[path] = re.sub(pattern, replacement, kernel.files[path])
    with pytest.raises(AssertionError, match=complaint):
        kernel.run(standin, tmp_path)
