"""The decoder layers in `examples/layers` go through `recommend --from` with no refusal."""

import json
from pathlib import Path

import pytest

from tests.marks import slow_except

LAYERS = Path(__file__).parents[2] / "examples/layers"
NAMES = ("dense-prefill", "dense-decode", "moe-prefill", "moe-decode")


@pytest.mark.parametrize("name", slow_except(NAMES, "dense-decode"))
def test_every_kernel_of_a_layer_gets_a_tiling(cli, name):
    path = LAYERS / f"{name}.jsonl"
    lines = [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
    status, printed, _ = cli("recommend", "--from", str(path), "--chip", "a2", "--format", "json")
    assert status == 0
    assert printed.count('"best"') == len(lines)
    ops = {json.loads(line)["op"] for line in lines}
    assert ops >= {"attention", "rope", "grouped_matmul" if "moe" in name else "swiglu"}
