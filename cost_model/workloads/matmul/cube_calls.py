"""What a recommendation says about the vendor's cube calls."""

from __future__ import annotations

from typing import Any

from pydantic import Field

from cost_model.schema import Model, omitted


class CubeCall(Model):
    """The parameters for one full base block. They are checked against limits, not traced."""

    operand: str
    api: str
    dtype: str
    src: str
    dst: str
    params: dict[str, Any]
    issues: int = Field(description="The number of calls for each base block.")
    src_step_bytes: int = Field(
        0, description="The distance from the source of one call to the source of the next."
    )
    dst_step_bytes: int = 0


class CubeSetup(Model):
    tiling: dict[str, int] = Field(
        description="The TCubeTiling for one batch, one L2 slice and one part of k."
    )
    load_data: tuple[CubeCall, ...] = Field(
        description="The LoadData calls. An operand is left out if the vendor's own code does "
        "not show how to load it."
    )
    fixpipe: CubeCall | None = omitted(
        "It is absent if the chip has no Fixpipe, or if C goes to UB."
    )
