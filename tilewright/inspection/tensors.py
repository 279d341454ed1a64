"""The bytes that all cores together read from and write to each argument."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from cost_model.program import Place
from tilewright.inspection.arguments import Arguments
from tilewright.inspection.reply import TensorBytes
from tilewright.reader import CoreRun, Launch, Reach, Read


def tensor_bytes(
    arguments: Arguments, launches: Sequence[Launch], *, is_complete: bool
) -> tuple[TensorBytes, ...]:
    read, written, inexact = Counter[str](), Counter[str](), set[str]()
    for run, cores in _runs(launches):
        for call, place, moved, writes in _accesses(run):
            name = place.buffer.name.partition("[")[0]
            (written if writes else read)[name] += moved * call.times * cores
            if call.doubt.reach != Reach.SURE:
                inexact.add(name)
    names = {parameter.name for parameter in arguments.parameters}
    is_exact = is_complete and read.keys() | written.keys() <= names
    rows = []
    for parameter in arguments.parameters:
        name, memory = parameter.name, arguments.binding.arguments.get(parameter.name)
        size = memory.size_bytes if memory else None
        if memory and memory.members is not None:
            size = sum(tensor.size_bytes for tensor in parameter.tensors)
        role = parameter.role or ("output" if written[name] else "input")
        is_workspace = memory and role == "workspace"
        rows.append(
            TensorBytes(
                name=name,
                role=role,
                size_bytes=size,
                read_bytes=read[name],
                written_bytes=written[name],
                exact=is_exact and name not in inexact,
                library_bytes=min(memory.library_bytes, size or 0)
                if memory and is_workspace
                else None,
            )
        )
    return tuple(rows)


def _runs(launches: Iterable[Launch]) -> Iterator[tuple[CoreRun, int]]:
    """Each core that was run, with the number of cores that do the same."""
    for launch in launches:
        if launch.is_entry:
            last = max(launch.cores or launch.block_dim or 0, launch.runs[-1].core + 1)
            ends = [*(run.core for run in launch.runs[1:]), last]
            yield from ((run, end - run.core) for run, end in zip(launch.runs, ends, strict=True))


def _accesses(run: CoreRun) -> Iterator[tuple[Read, Place, int, bool]]:
    """Each call that touches GM, with its bytes and whether it writes them."""
    for copy in run.copies:
        if copy.gm_side:
            yield copy, copy.gm, copy.moved_bytes, copy.gm_side == "dst"
    for call in run.computes:
        if call.api.pipe == "S" and (place := call.operands[0].place).buffer.memory == "gm":
            yield call, place, place.element_bytes, call.api.writes
