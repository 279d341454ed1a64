"""What `/v1/inspect` takes."""

from __future__ import annotations

from pydantic import ConfigDict, Field, field_validator

from cost_model.errors import InputError
from cost_model.schema import Model
from tilewright.cases import Case
from tilewright.inputs import SourceFile
from tilewright.limits import MAX_CASES, MAX_FILES
from tilewright.linter import Given

_KERNEL = """\
__global__ __aicore__ void fill(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buf;
    pipe.InitBuffer(buf, t.share * sizeof(DTYPE_Y));
    GlobalTensor<DTYPE_Y> yGm;
    yGm.SetGlobalBuffer((__gm__ DTYPE_Y *)y);
    Duplicate(buf.Get<DTYPE_Y>(), (DTYPE_Y)1, t.share);
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm[GetBlockIdx() * t.share], buf.Get<DTYPE_Y>(), t.share);
}
"""


class InspectRequest(Model):
    """An operator's files, and its cases with the results of the tiling function."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "chip": "ascend910b2",
                    "files": [{"path": "op_kernel/fill.cpp", "text": _KERNEL}],
                    "cases": [
                        {
                            "outputs": [{"shape": [8, 4096], "dtype": "float16"}],
                            "host": {
                                "tiling_key": 0,
                                "block_dim": 8,
                                "workspace_bytes": 0,
                                "tiling_data": {"share": 4096},
                            },
                        }
                    ],
                }
            ]
        }
    )

    chip: str
    files: tuple[SourceFile, ...] = Field(
        min_length=1,
        max_length=MAX_FILES,
        description="The kernel and its headers. From `op_host`, only the names in the OpDef "
        "are read. CMakeLists.txt and ascendc_config.json say whether auto-sync is on.",
    )
    cases: tuple[Case, ...] = Field(
        (),
        max_length=MAX_CASES,
        description="Each case must have `host`. If there are no cases, one case is made from "
        "`values`.",
    )
    values: dict[str, Given] = Field(
        {}, description="Run-time values for the kernel. They replace the values in the cases."
    )

    @field_validator("cases")
    @classmethod
    def _have_hosts(cls, cases: tuple[Case, ...]) -> tuple[Case, ...]:
        for index, case in enumerate(cases):
            if case.host is None:
                raise InputError(
                    f"{index}.host",
                    "is missing, and the service never runs host code; "
                    "get it with `tilewright inspect --run-host --save FILE`",
                )
        return cases
