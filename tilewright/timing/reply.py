"""The fields that the estimate of a kernel has in addition to the estimate of a tiling."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from cost_model.answers import Estimate
from cost_model.schema import Model, omitted
from cost_model.tiling import Tiling

CoreKind = Literal["vector", "cube"]
PipeName = Literal["scalar", "mte2", "mte1", "vector", "cube", "fixpipe", "mte3"]


class PipeTime(Model):
    """One pipe of the slowest core. The three times add up to the time after the launch."""

    core: CoreKind
    pipe: PipeName
    busy_us: float
    memory_wait_us: float = Field(description="The time that its copies wait for GM.")
    waiting_us: float = Field(
        description="The time in which it has no call, or waits for another pipe."
    )


class LineTime(Model):
    """The calls of one line of the source, on the slowest core."""

    path: str
    line: int
    call: str
    pipe: PipeName
    calls: int
    us: float = Field(
        description="Its time, including waits for memory. Lines of different pipes overlap."
    )


class UnpricedCall(LineTime):
    reason: str


class SlowestCore(Model):
    kind: CoreKind
    number: int = Field(description="What `GetBlockIdx` returns on it.")
    cores: int = Field(description="The number of launched cores of its kind.")
    bytes_over_mean: float = Field(
        description="The bytes that it copies, divided by the mean over the cores."
    )


class Bar(Model):
    """A span on the timeline.

    Times start at the end of the launch. A bar with no line represents many calls.
    """

    core: CoreKind
    pipe: PipeName
    start_us: float
    end_us: float
    busy_us: float
    call: str | None = omitted()
    path: str | None = omitted()
    line: int | None = omitted()


class BestTiling(Model):
    """Our recommendation for the workload that the user named."""

    workload: dict[str, object]
    tiling: Tiling
    time_us: float


class KernelEstimate(Estimate):
    """The predicted time of a kernel.

    `tiles` counts the rounds in which the cores wait for a load.
    """

    floor_us: float = Field(
        description="The time to launch one core and to move the kernel's bytes."
    )
    pipes: tuple[PipeTime, ...]
    lines: tuple[LineTime, ...] = Field(
        description="The lines that take the most time, longest first."
    )
    slowest_cores: tuple[SlowestCore, ...] = Field(description="The slowest core of each kind.")
    unpriced: tuple[UnpricedCall, ...] = Field(description="The calls whose times are guesses.")
    timeline: tuple[Bar, ...] = Field(
        description="One bar for each of the first calls, and then one bar for the rest."
    )
    best: BestTiling | None = omitted()
    all_bars: tuple[Bar, ...] = Field((), exclude=True)
