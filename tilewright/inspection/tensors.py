"""The bytes that all cores together read from and write to each argument."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from cost_model.program import Place
from tilewright.inspection.arguments import Arguments, Parameter
from tilewright.inspection.reply import TensorBytes
from tilewright.reader import DATA, CoreRun, Launch, Reach, Read, ReadCompute

_Moved = Counter[tuple[str, bool]]
"""Bytes, by argument and by whether they are written."""


def tensor_bytes(
    arguments: Arguments, launches: Sequence[Launch], *, is_complete: bool
) -> tuple[TensorBytes, ...]:
    """Count the bytes of each argument.

    Launches on the same kind of core are alternatives, so their maximum is used.
    """
    by_kind: dict[str, _Moved] = {}
    for launch in launches:
        by_kind[launch.kind] = by_kind.get(launch.kind, Counter()) | _moved(launch)
    moved = sum(by_kind.values(), _Moved())
    runs = [run for launch in launches for run in launch.kinds]
    doubted = {
        _argument_of(place.buffer.name)
        for run in runs
        for call, place, _, _ in _accesses(run)
        if call.doubt.reach != Reach.SURE
    }
    doubted.update(_argument_of(root) for run in runs for root in run.uncounted_roots)
    names = {parameter.name for parameter in arguments.parameters} | {arguments.binding.tiling}
    is_exact = is_complete and all(run.exact for run in runs)
    is_exact &= not any(launch.stand_ins for launch in launches)
    is_exact &= len(by_kind) == len(launches) and {n for n, _ in moved} <= names
    return tuple(
        _row(arguments, parameter, moved, is_exact=is_exact and parameter.name not in doubted)
        for parameter in arguments.parameters
    )


def unknown_inputs(arguments: Arguments, launches: Sequence[Launch]) -> list[str]:
    """Return the integer inputs whose elements the kernel reads, and the case does not give.

    The list is empty unless a size depends on data.
    """
    runs = [run for launch in launches for run in launch.runs]
    if not any(DATA in call.unknowns for run in runs for call in run.calls):
        return []
    read = {
        _argument_of(step.operands[0].place.buffer.name)
        for run in runs
        for step in run.trace
        if isinstance(step, ReadCompute) and step.api.name == "GetValue"
    }
    return [
        parameter.defined_name or parameter.name
        for parameter in arguments.parameters
        if parameter.role == "input" and parameter.name in read
        if any(each.value is None and "int" in each.dtype for each in parameter.tensors)
    ]


def _row(
    arguments: Arguments, parameter: Parameter, moved: _Moved, *, is_exact: bool
) -> TensorBytes:
    name, memory = parameter.name, arguments.binding.arguments.get(parameter.name)
    size = memory.size_bytes if memory else arguments.given_bytes.get(name)
    if memory and memory.members is not None:
        size = sum(tensor.size_bytes for tensor in parameter.tensors)
    has_library = memory and memory.library_bytes
    return TensorBytes(
        name=name,
        role=parameter.role or ("output" if moved[name, True] else "input"),
        size_bytes=size,
        read_bytes=moved[name, False],
        written_bytes=moved[name, True],
        exact=is_exact,
        library_bytes=min(memory.library_bytes, size or 0) if memory and has_library else None,
    )


def _moved(launch: Launch) -> _Moved:
    """Count the bytes of a launch.

    Each evaluated core also represents the following cores that behave in the same way.
    """
    moved = _Moved()
    last = max(launch.cores or launch.block_dim or 0, launch.runs[-1].core + 1)
    ends = [*(run.core for run in launch.runs[1:]), last]
    cores = Counter[object]()
    for run, end in zip(launch.runs, ends, strict=True):
        cores[run.kind] += end - run.core
    for run in launch.kinds:
        for call, place, size, writes in _accesses(run.on_zeros or run):
            moved[_argument_of(place.buffer.name), writes] += size * call.times * cores[run.kind]
    return moved


def _accesses(run: CoreRun) -> Iterator[tuple[Read, Place, int, bool]]:
    """Each call that touches GM, with its bytes and whether it writes them."""
    for copy in (*run.copies, *(copy for call in run.matmuls for copy in call.copies)):
        if copy.gm_side:
            yield copy, copy.gm, copy.moved_bytes, copy.gm_side == "dst"
    for call in run.computes:
        if call.api.pipe == "S" and (place := call.operands[0].place).buffer.memory == "gm":
            yield call, place, place.element_bytes, call.api.writes
        elif call.count and (place := call.operands[0].place).buffer.memory == "gm":
            yield call, place, call.count * place.element_bytes, True


def _argument_of(root: str) -> str:
    """Return the argument that a tensor belongs to. For a tensor of a list, that is the list."""
    return root.partition("[")[0].removesuffix("+?")
