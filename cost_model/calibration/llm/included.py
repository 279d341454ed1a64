"""The other kernels that are inside a measured time, as workloads."""

from __future__ import annotations

from typing import Any

from cost_model.calibration.llm.runs import LlmRun
from cost_model.errors import InputError
from cost_model.workloads import AnyOperator, read_workload


def included_workloads(run: LlmRun) -> list[AnyOperator]:
    """Raises `InputError` if the source does not say enough about them to price them."""
    own = run.workload.model_dump()
    found: list[dict[str, Any]] = []
    if "DynamicQuant" in run.includes:
        found.append({"op": "dynamic_quant", "shape": [own["m"], own["k"]], "dtype": "bfloat16"})
    if "KV-cache write" in run.includes:
        # One kernel writes the new rows of K and of V. A plain copy of them stands for it.
        found.append(_copy(own, 2 * own["kv_heads"]))
    if "copy of the output" in run.includes:
        found.append(_copy(own, own["heads"]))
    if "ApplyRotaryPosEmb" in run.includes:
        found += _rope_tables(own, broadcast="BroadcastTo" in run.includes) * 2
    if run.includes and not found:
        raise InputError("includes", "its time includes kernels whose shapes are not published")
    return [read_workload({"cache": run.workload.cache} | each) for each in found]


def _rope_tables(rope: dict[str, Any], *, broadcast: bool) -> list[dict[str, Any]]:
    """Assumed: half a row of cos or sin for each position is doubled, then repeated per batch."""
    batch, positions, *_, width = rope["shape"]
    doubled = {"op": "cat", "shapes": [[positions, width // 2]] * 2, "axis": 1}
    repeated = {"op": "broadcast", "shape": [positions, width], "to": [batch, positions, width]}
    return [each | {"dtype": rope["dtype"]} for each in (doubled, repeated)[: 1 + broadcast]]


def _copy(attention: dict[str, Any], heads: int) -> dict[str, Any]:
    elements = attention["batch"] * attention["q_len"] * heads * attention["head_dim"]
    return {"op": "copy", "shape": [elements], "dtype": attention["dtype"]}
