"""The other kernels that are inside a measured time, as workloads."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cost_model.calibration.llm.runs import LlmRun
from cost_model.errors import InputError
from cost_model.workloads import AnyOperator, read_workload

_Keys = dict[str, Any]

_KERNELS: dict[str, Callable[[_Keys], list[_Keys]]] = {
    "": lambda own: [],
    "the DynamicQuant kernel on the bfloat16 A": lambda own: [
        {"op": "dynamic_quant", "shape": [own["m"], own["k"]], "dtype": "bfloat16"}
    ],
    "vllm-ascend's whole forward(): any copy of the output": lambda own: [_copy(own, own["heads"])],
    # One kernel writes the new rows of K and of V. It is modelled as a plain copy of them.
    "vllm-ascend's whole forward(): the KV-cache write and any copy of the output": lambda own: [
        _copy(own, 2 * own["kv_heads"]),
        _copy(own, own["heads"]),
    ],
    "ConcatD×2 + ApplyRotaryPosEmb×1": lambda own: _rope_tables(own, broadcast=False) * 2,
    "ConcatD×2 + BroadcastTo×2 + ApplyRotaryPosEmb×1": lambda own: (
        _rope_tables(own, broadcast=True) * 2
    ),
}
"""The key is the whole text of a run's `includes`, without a remark in brackets at its end."""


def included_workloads(run: LlmRun) -> list[AnyOperator]:
    """The workloads of the other kernels in a run's time.

    Raises `InputError` if the source does not say enough to predict their times.
    """
    if not (kernels := _KERNELS.get(run.includes.partition(" (")[0])):
        raise InputError("includes", "its time includes kernels whose shapes are not published")
    found = kernels(run.workload.model_dump())
    return [read_workload({"cache": run.workload.cache} | each) for each in found]


def _rope_tables(rope: _Keys, *, broadcast: bool) -> list[_Keys]:
    """The assumed kernels that make a table of cos or sin.

    Half a row for each position is doubled, and is then repeated for each batch if
    `broadcast`.
    """
    batch, positions, *_, width = rope["shape"]
    doubled = {"op": "cat", "shapes": [[positions, width // 2]] * 2, "axis": 1}
    repeated = {"op": "broadcast", "shape": [positions, width], "to": [batch, positions, width]}
    return [each | {"dtype": rope["dtype"]} for each in (doubled, repeated)[: 1 + broadcast]]


def _copy(attention: _Keys, heads: int) -> _Keys:
    elements = attention["batch"] * attention["q_len"] * heads * attention["head_dim"]
    return {"op": "copy", "shape": [elements], "dtype": attention["dtype"]}
