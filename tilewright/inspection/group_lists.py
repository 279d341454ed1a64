"""Guess the group list of a grouped matmul if the case does not give it: the rows are split evenly
among the groups.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tilewright.reader import DATA, Binding, GmArgument, Launch, Project, Scalar


class GroupList(NamedTuple):
    """One guess at the list."""

    binding: Binding
    rows_of: str
    """The argument whose rows it splits."""
    last_group_bytes: int
    """Where the last group starts in that argument."""
    clause: str

    def fits(self, launches: Sequence[Launch]) -> bool:
        """Whether the kernel, given this list, reaches the last group and stays inside
        the tensor.
        """
        size = _size_of(self.rows_of, launches[0])
        ends = [
            (copy.gm.address or 0) + copy.gm_reach.end
            for launch in launches
            for run in launch.runs
            for call in run.matmuls
            for copy in call.copies
            if copy.src.buffer.name == self.rows_of and copy.footprint
        ]
        return self.last_group_bytes < max(ends, default=0) <= size


def with_group_lists(
    project: Project, root: str, values: Mapping[str, Scalar]
) -> list[list[Launch]]:
    """Return the launches of the entry.

    A guessed list is used only if the kernel's accesses fit it.
    """
    binding, before = project.binding, project.for_case(None)
    before.restore(project)
    found = list(project.launches(root, values))
    plain = [launch for variants in found for launch in variants]
    for guess in _even_lists(binding, plain) if binding and project.takes_stand_ins else ():
        trial = project.for_case(guess.binding)
        trial.restore(before)
        guessed = list(trial.launches(root, values))
        launches = [launch for variants in guessed for launch in variants]
        if guess.fits(launches):
            for launch in launches:
                launch.stand_ins |= {guess.clause}
            project.restore(trial)
            return guessed
    return found


def _even_lists(binding: Binding, launches: Sequence[Launch]) -> Iterator[GroupList]:
    """Yield even lists, first as counts and then as cumulative sums.

    Yield nothing unless a list decides the rows of a Matmul.
    """
    for launch in launches:
        for run in launch.runs[:1]:
            reads = [c.rows_read for c in run.matmuls if c.rows_read and DATA in c.unknowns]
            lists = {
                (place.buffer.name, place.element_bytes)
                for call in run.computes
                if call.api.pipe == "S" and not call.api.writes
                if (place := call.operands[0].place).buffer.memory == "gm" and "int" in place.dtype
            }
            if reads and len(lists) == 1:
                yield from _guesses(binding, launch, *reads[0], *lists.pop())
                return


def _guesses(
    binding: Binding, launch: Launch, a: str, row_bytes: int, name: str, element_bytes: int
) -> Iterator[GroupList]:
    rows, size = _size_of(a, launch) // row_bytes, _size_of(name, launch)
    groups, known = size // element_bytes, binding.arguments.get(name, GmArgument(size))
    if not 0 < groups <= rows or known.elements:
        return
    ends = tuple(rows * (index + 1) // groups for index in range(groups))
    counts = tuple(end - start for start, end in zip((0, *ends), ends, strict=False))
    clause = (
        f"`{name}` was assumed to split the {rows} rows of `{a}` evenly into {groups} groups (a "
        "case can give its `value`)"
    )
    for elements in (counts if len(set(counts)) > 1 else counts[:1], ends):
        argument = known._replace(elements=elements, element_bytes=element_bytes)
        guessed = binding._replace(arguments={**binding.arguments, name: argument})
        yield GroupList(guessed, a, (rows - counts[-1]) * row_bytes, clause)


def _size_of(name: str, launch: Launch) -> int:
    argument = launch.binding.arguments.get(name) if launch.binding else None
    return (argument and argument.size_bytes) or launch.allocated_bytes.get(name, 0)
