"""Decide whether two unordered accesses are a fault, and write its message."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.isa import ends_on_scalar
from tilewright.linter.analysis.order.clocks import PIPES
from tilewright.linter.analysis.order.faults import Fault, name_of, where
from tilewright.linter.analysis.order.touches import PlacedUse
from tilewright.linter.findings import Severity
from tilewright.reader import Guards, ReadCompute

_COPY_PIPES = ("MTE2", "MTE3")
_WITHOUT_AUTO_SYNC = " The compiler does not insert it, because auto-sync is off."


def unordered_pipes(chip: Chip, *, auto_sync: bool) -> dict[str, frozenset[str]]:
    """For each pipe, return the pipes that it waits for only if the kernel has an explicit wait."""
    found = {pipe: set(PIPES) - {pipe} for pipe in PIPES}
    for pipe in _COPY_PIPES:
        found[pipe].add(pipe)
    if auto_sync:
        found = {pipe: set() if pipe == "S" else each - {"S"} for pipe, each in found.items()}
    elif not chip.has("ordered_vector_calls"):
        found["V"].add("V")
    return {pipe: frozenset(each) for pipe, each in found.items()}


def can_both_run(first: Guards, second: Guards) -> bool:
    """Two unknown conditions may exclude each other, unless one is a repeat of the other."""
    if first <= second or second <= first:
        return True
    if {each.number for each in first - second} & {each.number for each in second - first}:
        return False
    own, other = ({(each.site, each.side) for each in guards} for guards in (first, second))
    return own <= other or other <= own


def race(chip: Chip, earlier: PlacedUse, later: PlacedUse, *, is_delayed: bool) -> Fault | None:
    """`is_delayed` matters after a vector call, and after a write by the scalar unit.

    After a vector call, it says that the vector pipe has since waited for another pipe. After a
    scalar write, it says that the later access waits for some call that was issued in between.
    """
    is_scalar_read = earlier.pipe == "S" and not earlier.use.writes
    if is_scalar_read or (earlier.is_atomic and later.is_atomic):
        return None
    if not (shared := earlier.shared_with(later)) or not can_both_run(earlier.guards, later.guards):
        return None
    reads_result = earlier.use.writes and (later.use.reads or later.is_atomic)
    second = "read" if reads_result else "write"
    first = "write" if earlier.use.writes else "read"
    if earlier.pipe == later.pipe:
        wait = f"PipeBarrier<PIPE_{later.pipe}>()"
        advice = f"Call {wait} between the two calls."
        severity = _on_one_pipe(earlier, later, reads_result, is_delayed)
    else:
        event = f"{earlier.pipe}_{later.pipe}"
        wait, severity = f"wait for {event}", "error"
        if earlier.pipe == "S" and is_delayed:
            severity = "warning"
        advice = (
            f"Call SetFlag<HardEvent::{event}> after the first call and "
            f"WaitFlag<HardEvent::{event}> before the second, or pass the tensor through a queue "
            "that synchronises these two pipes."
        )
    if "S" in (earlier.pipe, later.pipe) or earlier.pipe == later.pipe == "V":
        advice += _WITHOUT_AUTO_SYNC
    if isinstance(earlier.call, ReadCompute) and ends_on_scalar(chip, earlier.call.api):
        severity = "note"
        advice += (
            f" {name_of(earlier.call)} waits internally on this chip, but the vendor does not "
            "guarantee that."
        )
    is_again = (earlier.call.position, earlier.call.doubt) == (
        later.call.position,
        later.call.doubt,
    )
    place = "of an earlier iteration" if is_again else where(earlier.call, later.call)
    verb = "adds to" if later.is_atomic else f"{second}s"
    message = (
        f"{name_of(later.call)} on {later.pipe} {verb} {bytes_of(later, earlier, shared)}, which "
        f"the {name_of(earlier.call)} {place} may still {first} on {earlier.pipe} ({second} after "
        f"{first}); there is no {wait} between them"
    )
    guards = earlier.guards | later.guards
    return Fault("race", later.call, message, advice, severity, earlier.call, guards)


def _on_one_pipe(
    earlier: PlacedUse, later: PlacedUse, reads_result: bool, is_delayed: bool
) -> Severity:
    """Judge a race on one pipe.

    A pipe starts its calls in order, so the later call would have to finish before the earlier one.
    """
    if earlier.pipe == "V":
        return ("warning" if is_delayed else "error") if reads_result else "note"
    is_replaced = earlier.covers(later) or later.covers(earlier)
    is_another_call = earlier.call.position != later.call.position
    return "error" if reads_result or (is_replaced and is_another_call) else "warning"


def bytes_of(touch: PlacedUse, other: PlacedUse, shared: tuple[int, int]) -> str:
    place = touch.use.place
    if any(each.is_somewhere or not each.use.is_sized for each in (touch, other)):
        return f"`{place.buffer.name}`"
    origin = 0 if place.buffer.memory == "gm" else touch.base - (place.offset_bytes or 0)
    return f"bytes {shared[0] - origin} to {shared[1] - origin} of `{place.buffer.name}`"
