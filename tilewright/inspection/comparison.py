"""Compare a kernel with our best tiling of the workload that the user names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from cost_model import workloads
from cost_model.answers import Recommendation, short_errors
from cost_model.errors import InputError
from tilewright.cases import Case, tensors_of
from tilewright.inputs import parse_json
from tilewright.inspection.reply import CaseReport, Inspection
from tilewright.timing import BestTiling

if TYPE_CHECKING:
    from cost_model.workloads import Operator

NamedWorkload = str | Mapping[str, Any]
"""The name of an op, a formula, or the keys of a workload."""


def workload_keys(named: NamedWorkload) -> dict[str, Any]:
    if isinstance(named, Mapping):
        return dict(named)
    if not isinstance(named, str) or not named.strip():
        raise InputError("workload", "expected the name of an op, a formula or a JSON object")
    text = named.strip()
    if text.startswith("{"):
        try:
            return dict(parse_json(text))
        except InputError as error:
            raise InputError("workload", error.message) from None
    return {"op": text} if text.isidentifier() else {"op": "fused", "formula": text}


def workload_of(keys: Mapping[str, Any], case: Case) -> Operator:
    """Build the workload.

    If `keys` lacks them, `cache` comes from the case, and `shape` and `dtype` from its first input.
    """
    first = next((tensor for each in case.inputs for tensor in tensors_of(each)), None)
    filled = {"cache": case.cache, **({"dtype": first.dtype} if first else {}), **keys}
    with suppress(ValidationError):
        # The workload already has a shape, or is of a kind that has no `shape` key.
        return workloads.read_workload(filled)
    with short_errors("workload"):
        return workloads.read_workload({"shape": first.shape, **filled} if first else filled)


def with_best(
    reply: Inspection, keys: Mapping[str, Any], recommend: Callable[[Operator], Recommendation]
) -> Inspection:
    """Add `best` to the estimate of each case that has one."""

    known: dict[str, BestTiling] = {}

    def best(workload: Operator) -> BestTiling:
        found = recommend(workload).best
        return BestTiling(
            workload=workload.as_request(), tiling=found.tiling, time_us=found.estimate.time_us
        )

    def compared(report: CaseReport) -> CaseReport:
        if report.estimate is None:
            return report
        workload = workload_of(keys, report)
        if (text := workload.model_dump_json()) not in known:
            known[text] = best(workload)
        estimate = report.estimate.model_copy(update={"best": known[text]})
        return report.model_copy(update={"estimate": estimate})

    return reply.model_copy(update={"cases": tuple(map(compared, reply.cases))})
