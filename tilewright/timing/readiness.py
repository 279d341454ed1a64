"""Whether enough of a kernel was evaluated to give it a time."""

from __future__ import annotations

from collections.abc import Sequence

from tilewright.reader import Launch, Reach, ReadCompute, ReadCopy, ReadGap, ReadMatmul


class NoEstimateError(Exception):
    """The kernel has no predicted time. The message says why, as a part of a sentence."""


def launches_to_time(launches: Sequence[Launch]) -> list[Launch]:
    """Select the launches of one kernel from those of a case, at most one for each kind of core."""
    started = [each for each in launches if each.launch_span] or list(launches)
    if not started:
        raise NoEstimateError("no kernel was evaluated")
    if len(names := dict.fromkeys(each.kernel for each in started)) > 1:
        listed = ", ".join(f"`{name}`" for name in list(names)[:3])
        raise NoEstimateError(f"the source runs several kernels ({listed}); inspect one at a time")
    if len({each.kind for each in started}) < len(started):
        raise NoEstimateError(
            "the kernel has several variants; give its tiling key or the values that choose one"
        )
    for launch in started:
        _check(launch)
    working = [
        each
        for each in started
        if any(run.copies or run.vectors or run.matmuls for run in each.kinds)
    ]
    return working or started[:1]


def _check(launch: Launch) -> None:
    """Raise `NoEstimateError` if something was not evaluated and cannot be guessed.

    Only a vector call or a flag can be guessed.
    """
    if launch.block_dim is None:
        raise NoEstimateError("`blockDim` is unknown")
    runs = [run.on_zeros or run for run in launch.kinds]
    calls = [call for run in runs for call in run.calls]
    unsized = {
        call.position
        for call in calls
        if call.doubt.reach > Reach.DATA
        or (isinstance(call, ReadCopy) and call.gm_side and not call.footprint)
        or (isinstance(call, ReadCompute) and call.is_fill and call.count is None)
        or (isinstance(call, ReadCompute) and _hides_copies(call))
    }
    guessed = {call.position for call in calls} - unsized
    for gap in launch.gaps:
        if gap.span not in guessed:
            raise NoEstimateError(_at(gap))
    if loops := sorted(span for run in runs for span in run.open_loops):
        raise NoEstimateError(
            _at(ReadGap(loops[0], "the number of iterations of this loop is unknown"))
        )


def _hides_copies(call: ReadCompute) -> bool:
    """Whether a call may make copies that we cannot count, such as unknown code with a GM
    tensor.
    """
    if isinstance(call, ReadMatmul):
        return bool(call.unknowns)
    if call.inside or call.is_fill or call.api.pipe == "S":
        return False
    has_gm = any(each.place.buffer.memory == "gm" for each in call.operands)
    return call.api.moves_data or (has_gm and bool(call.api.pipe))


def _at(gap: ReadGap) -> str:
    return f"{gap.span.path}:{gap.span.line}: {gap.message}"
