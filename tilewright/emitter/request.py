"""The request and the reply of `/v1/kernel`."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from cost_model.answers import ChipName
from cost_model.schema import Model, omitted
from cost_model.tiling import Tiling
from cost_model.workloads import Workload
from tilewright.inputs import SourceFile

_ADD: dict[str, Any] = {
    "chip": "910b2",
    "workload": {"op": "add", "shape": [8192, 8192], "dtype": "float16"},
}


def _language(spelling: Any) -> Any:
    if isinstance(spelling, str) and "".join(filter(str.isalpha, spelling.lower())) == "ascendc":
        return "ascendc"
    raise ValueError(f"there is no generator for {str(spelling)[:40]!r}; use ascendc")


class KernelRequest(Model):
    model_config = ConfigDict(json_schema_extra={"examples": [_ADD]})

    chip: ChipName
    workload: Workload
    tiling: Tiling | None = omitted(
        "A complete tiling, as for `/v1/estimate`, is used unchanged. The search completes a "
        "partial one."
    )
    language: Annotated[Literal["ascendc"], BeforeValidator(_language)] = "ascendc"


class KernelProject(Model):
    """The generated files. If you add `chip`, this is a valid request to `/v1/lint`."""

    files: tuple[SourceFile, ...] = Field(
        description="The files of the project. The kernel is the first."
    )
    values: dict[str, int] = Field(
        {}, description="Run-time values for lint. Sizes that are constants need no value."
    )
