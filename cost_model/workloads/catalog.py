"""The list of operators, and the reading of a request for any of them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field, TypeAdapter

from cost_model.workloads.attention.operator import Attention
from cost_model.workloads.cat import Cat
from cost_model.workloads.copy import Copy, Slice
from cost_model.workloads.fill import Fill
from cost_model.workloads.formula.operators import Broadcast, Cast, Fused, Named
from cost_model.workloads.formula.rows import AddRmsNorm, DynamicQuant, SwiGlu
from cost_model.workloads.indexed import Indexed
from cost_model.workloads.load import Load
from cost_model.workloads.matmul.operator import GroupedMatmul, Matmul
from cost_model.workloads.names import implied_keys, parse_op
from cost_model.workloads.nz import Nz
from cost_model.workloads.pad import Pad
from cost_model.workloads.permute import Permute
from cost_model.workloads.rope.operator import Rope
from cost_model.workloads.sum import Sum

AnyOperator = (
    Named
    | Fused
    | AddRmsNorm
    | DynamicQuant
    | SwiGlu
    | Rope
    | Fill
    | Cast
    | Broadcast
    | Load
    | Copy
    | Slice
    | Pad
    | Cat
    | Permute
    | Nz
    | Sum
    | Attention
    | Indexed
    | Matmul
    | GroupedMatmul
)
OPERATORS = {
    op: kind
    for kind in get_args(AnyOperator)
    for op in get_args(kind.model_fields["op"].annotation)
}


def _with_plain_op(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    if "op" not in value:
        raise ValueError(f"op is missing; choose from {', '.join(sorted(OPERATORS))}")
    spelling = str(value["op"])
    return {**implied_keys(spelling), **value, "op": parse_op(spelling, OPERATORS)}


Workload = Annotated[AnyOperator, Field(discriminator="op"), BeforeValidator(_with_plain_op)]


@cache
def _adapter() -> TypeAdapter[AnyOperator]:
    return TypeAdapter(Workload)


def read_workload(workload: AnyOperator | Mapping[str, Any]) -> AnyOperator:
    return _adapter().validate_python(workload)
