"""From the launches of one kernel to the summary that the cost model prices."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from cost_model.numeric import ceil_div
from cost_model.passes import cores_of
from cost_model.pricing import Script, Stream, Summary, Traffic
from cost_model.program import HandOver, Position, nodes_of
from tilewright.reader import Launch, Read, ReadAllocate, ReadCompute, ReadCopy, ReadSync
from tilewright.timing.cores import Group, group_of
from tilewright.timing.flags import Flags
from tilewright.timing.moves import MoveReader, StreamKey, calls_in
from tilewright.timing.rounds import Rounds
from tilewright.timing.scripts import Origin, ScriptWriter
from tilewright.timing.served import with_serving_cubes
from tilewright.timing.streams import StreamCounter


class Side(NamedTuple):
    """The links from one group of a summary to the source."""

    group: Group
    streams: tuple[StreamKey, ...]
    origins: tuple[Origin, ...]
    """The index is the `line` of an event."""


class Summarised(NamedTuple):
    summary: Summary
    sides: tuple[Side, ...]


def summarise(
    launches: Sequence[Launch], *, warm: bool = False, doubled: Collection[Position] = ()
) -> Summarised:
    """Summarise one launch, or the launches of the cube cores and the vector cores of one kernel.

    A copy of unknown size is left out, and a call that may not run is counted. The queues
    that are made at `doubled` get two buffers.
    """
    chip, reader, flags = launches[0].chip, MoveReader(), Flags()
    ordered = sorted(with_serving_cubes(launches), key=lambda launch: launch.kind != "cube")
    groups = [group_of(each, _cores(each, is_mixed=len(ordered) > 1), reader) for each in ordered]
    flags.join(c for group in groups for c, _ in calls_in(group.body) if isinstance(c, ReadSync))
    counter = StreamCounter(chip, groups)
    traffics, scripts, sides = [], [], []
    for group in groups:
        streams = counter.streams(group)
        numbers = {key: number for number, key in enumerate(streams)}
        writer = ScriptWriter(chip, reader, numbers, flags, doubled)
        available = cores_of(chip, on_cube=group.launch.kind == "cube")
        script = writer.script(group.body, ceil_div(group.size, available))
        traffic = _traffic(group, streams, script, writer)
        traffics.append(replace(traffic, cores=min(group.size, available), warm=warm))
        scripts.append(script)
        sides.append(Side(group, tuple(streams), tuple(writer.origins)))
    partners = tuple(replace(each, hand_over=HandOver("round trip")) for each in traffics[1:])
    binding = launches[0].binding
    buffers = (
        sum(isinstance(node, ReadAllocate) and not node.by_hand for node in group.body)
        for group in groups
    )
    reads_tiling = bool(binding and binding.tiling)
    summary = Summary(
        replace(traffics[0], partners=partners),
        tuple(scripts),
        reads_tiling=reads_tiling,
        buffers=max(buffers),
        call_sites=max(map(_call_sites, groups)) if reads_tiling else 0,
    )
    return Summarised(summary, tuple(sides))


def _call_sites(group: Group) -> int:
    """The number of call sites.

    Flags and barriers do not count, because each is one instruction.
    """
    calls = nodes_of(group.body, Read, inside=False)
    return len({call.position for call in calls if not _is_flag_or_barrier(call)})


def _is_flag_or_barrier(call: Read) -> bool:
    return isinstance(call, ReadSync) and call.api.syncs in ("flag", "pipe")


def _cores(launch: Launch, *, is_mixed: bool) -> int:
    """The number of cores of a launch.

    By default, a mixed kernel has two vector cores in each block.
    """
    blocks = launch.block_dim or launch.runs[-1].core + 1
    return launch.cores or blocks * (2 if is_mixed and launch.kind == "vector" else 1)


def _traffic(
    group: Group, keyed: dict[StreamKey, Stream], script: Script, writer: ScriptWriter
) -> Traffic:
    calls = [call for call, _ in calls_in(group.body)]
    bypassed = {
        call.operands[0].place.buffer.name
        for call in calls
        if isinstance(call, ReadCompute) and call.api.needs == "l2_hint" and not call.api.mode
        if call.operands
    }
    streams = [
        stream._replace(
            core_share=script.copies[number] / stream.calls, keeps_l2=key.tensor not in bypassed
        )
        for number, (key, stream) in enumerate(keyed.items())
    ]
    loads = tuple(stream for stream in streams if stream.src == "gm")
    copies = [call for call in calls if isinstance(call, ReadCopy) and call.gm_side]
    filled, drained = ({c.local.buffer for c in copies if c.gm_side == s} for s in ("src", "dst"))
    rounds = Rounds(script, streams, writer.sources).by_kind
    events = [(script.events[number], count) for number, count in script.counts.items()]
    uses_data = any(event.kind == "compute" for event, _ in events) or len(loads) < len(streams)
    waited = rounds["load"] + rounds["scalar"]
    waits = uses_data or waited > 1
    on_cube = group.launch.kind == "cube"
    return Traffic(
        cores=group.size,
        loads=loads,
        stores=tuple(streams[len(loads) :]),
        steps=(),
        load_rounds=max(waited if waits else script.copies.total(), 1),
        store_rounds=rounds["store"],
        scalar_rounds=rounds["scalar"],
        exchange_rounds=rounds["exchange"],
        barriers=sum(count for event, count in events if event.kind == "all cores"),
        sets={"l1" if on_cube else "ub": writer.load_sets},
        one_buffer_both_ways=not filled.isdisjoint(drained),
        on_cube=on_cube,
        waits_for_loads=waits,
        address_table=_reads_addresses(group),
        warm=False,
        l2_bypass=any(not stream.keeps_l2 for stream in loads),
    )


def _reads_addresses(group: Group) -> bool:
    """Whether the kernel has a tensor list, or an input whose address it reads from GM."""
    arguments = binding.arguments.values() if (binding := group.launch.binding) else ()
    is_found = (move.is_load and move.tensor.start is None for move in group.cores[0].moves)
    return any(each.members for each in arguments) or any(is_found)
