"""What `/v1/lint` takes."""

from __future__ import annotations

from typing import Self

from pydantic import ConfigDict, Field, model_validator

from cost_model.schema import Model
from cost_model.workloads import Workload
from tilewright.inputs import SourceFile
from tilewright.limits import MAX_FILES
from tilewright.linter.rule_names import RuleNames
from tilewright.linter.selection import DEFAULT_MIN_SAVING_PERCENT, Percent, Selection
from tilewright.linter.tilings.cube import AnyTiling
from tilewright.linter.values import Given


class LintRequest(Model):
    """Either a `workload` with its `tiling`, or `files`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "chip": "ascend910b2",
                    "workload": {"op": "add", "shape": [8192, 8192], "dtype": "float16"},
                    "tiling": {"tile": [1, 256], "cores": 48},
                }
            ]
        }
    )

    chip: str | None = Field(
        None,
        description="The chip to check for. A tiling file that names its own `chip` uses that one.",
    )
    workload: Workload | None = None
    tiling: AnyTiling | None = None
    files: tuple[SourceFile, ...] = Field(
        (),
        max_length=MAX_FILES,
        description="A file whose name ends in .json, .yaml or .yml is a tiling file. Other "
        "files are source. CMakeLists.txt and ascendc_config.json say whether auto-sync is on.",
    )
    values: dict[str, Given] = Field(
        {}, description="Values that the kernel source gets at run time."
    )
    select: RuleNames = ()
    ignore: RuleNames = ()
    min_saving_percent: Percent = DEFAULT_MIN_SAVING_PERCENT

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if self.files and (self.workload or self.tiling):
            raise ValueError("give either `files`, or `workload` and `tiling`, not both")
        missing = [name for name in ("chip", "workload", "tiling") if getattr(self, name) is None]
        if missing and not self.files:
            raise ValueError(
                f"{' and '.join(missing)} missing; give `chip`, `workload` and `tiling`, "
                "or at least one of `files`"
            )
        return self

    @property
    def selection(self) -> Selection:
        return Selection(self.select, self.ignore, self.min_saving_percent)
