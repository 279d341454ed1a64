"""Repositories of any size for the benchmarks of lint, made from the project's examples."""

from __future__ import annotations

import json
import random
import shutil
from pathlib import Path
from typing import Any

import yaml

from benchmarks.earlier import ROOT

EXAMPLES = ROOT / "examples/operators"
_ENTRIES_PER_FILE = 50
_STEP = """
__aicore__ inline void StepNUMBER(Queue &queue, Tensor &x, Tensor &y)
{
    const uint32_t offset = GetBlockIdx() * 65536 + NUMBER * 16;
    LocalTensor<half> local = queue.AllocTensor<half>();
    DataCopy(local, x[offset], 16);
    queue.EnQue(local);
    local = queue.DeQue<half>();
    DataCopy(y[offset], local, 16);
    queue.FreeTensor(local);
}"""
_KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
using Queue = TQueBind<TPosition::VECIN, TPosition::VECOUT, 2>;
using Tensor = GlobalTensor<half>;
STEPS
extern "C" __global__ __aicore__ void steps(GM_ADDR x, GM_ADDR y)
{
    TPipe pipe;
    Queue queue;
    Tensor xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ half *)x);
    yGm.SetGlobalBuffer((__gm__ half *)y);
    pipe.InitBuffer(queue, 2, 512);
CALLS
}
"""


def operators(folder: Path, count: int, cases: int) -> Path:
    """Copies of `scaled_add`. All cases differ, and they have `host`, so nothing is compiled."""
    for index in range(count):
        copy = shutil.copytree(EXAMPLES / "scaled_add", folder / f"op{index}")
        lines = (json.dumps(_case(index * cases + number)) for number in range(cases))
        (copy / "cases.jsonl").write_text("\n".join(lines))
        (copy / "tilewright-ranges.yaml").write_text("version: 1\ncases: cases.jsonl\n")
    return folder


def _case(number: int) -> dict[str, Any]:
    per_core = 65536 + 256 * number
    x = {"shape": [48 * per_core], "dtype": "float16"}
    data = {"length": 48 * per_core, "perCore": per_core, "tileLength": 4096, "alpha": 1.0}
    host = {"tiling_key": 0, "block_dim": 48, "workspace_bytes": 0, "tiling_data": data}
    return {"inputs": [x, x], "outputs": [x], "host": host}


def kernels(folder: Path, count: int, lines: int) -> Path:
    """Source files of about that many lines, all of which run."""
    numbers = range(lines // (_STEP.count("\n") + 1))
    steps = "".join(_STEP.replace("NUMBER", str(number)) for number in numbers)
    calls = "\n".join(f"    Step{number}(queue, xGm, yGm);" for number in numbers)
    folder.mkdir()
    for index in range(count):
        (folder / f"{index}.cpp").write_text(
            _KERNEL.replace("STEPS", steps).replace("CALLS", calls)
        )
    return folder


def tilings(folder: Path, count: int) -> Path:
    """Tiling files with that many entries in all, which all differ."""
    rng = random.Random(count)
    folder.mkdir()
    for index in range(0, count, _ENTRIES_PER_FILE):
        entries = [_entry(rng) for _ in range(min(_ENTRIES_PER_FILE, count - index))]
        document = {"version": 1, "chip": "910b2", "entries": entries}
        (folder / f"{index}.tiling.yaml").write_text(yaml.safe_dump(document))
    return folder


def _entry(rng: random.Random) -> dict[str, Any]:
    """One in ten is a matmul, and about one in ten cannot run."""
    rows, columns = rng.randint(64, 8192), 128 * rng.randint(1, 32)
    too_large = 16 if rng.random() < 0.1 else 1
    if rng.random() < 0.1:
        workload = {"op": "matmul", "m": rows, "n": columns, "k": 4096, "dtype": "float16"}
        blocking = {"base": [128 * too_large, 256, 64], "step_k": [4, 4], "l1_depth": [8, 8]}
        tiling = {"single_core": [512, 512, 4096], "cores": 24, **blocking}
        return {"workload": workload, "tiling": tiling}
    op = rng.choice(["add", "gelu", "copy", "softmax", "rms_norm"])
    return {
        "workload": {"op": op, "shape": [rows, columns], "dtype": "float16"},
        "tiling": {"tile": [too_large, columns], "cores": rng.choice([8, 40, 48]), "buffers": 2},
    }
