"""Find the constants that the author probably chose freely, and the values to try for them.

A constant that states a fact of the hardware or of the algorithm must never be proposed. A wrong
value could pass every check, because the checks follow addresses and sizes, and not the numbers
that a kernel computes.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Literal

from cost_model.chips import Chip
from tilewright.cases import tensors_of
from tilewright.inspection import CaseReport, is_host_file
from tilewright.optimizer.arithmetic import LITERAL
from tilewright.optimizer.source import OperatorSource
from tilewright.optimizer.variables import Variable, constants_named, depends_on, largest_value

Role = Literal["cores", "buffers", "tile", "size"]
"""The roles, in the order in which they are searched.

A `size` is recognised only by how the code uses it.
"""

_ORDER: tuple[Role, ...] = ("cores", "buffers", "tile", "size")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_FACT = re.compile(
    r"\b(key|idx|index|id|mode|type|dtype|tpl|axis|rank|attr|flag|event|mask|offset|shift|bits?"
    r"|ali\w+|gran\w*|pad\w*|repeat|reapeat|rep|rpt|stride|sys|workspace|ws|cache\w*|sizeof"
    r"|reserved?|retained|remained|head(room|space)|safety|margin|spare|slack|info|meta|header"
    r"|coef\w*|weight|ratio|usage|hw|bw|vreg|vl)\b|\b(?<!block )dims?\b"
)
_LIKELY_FACT = re.compile(
    r"\b(used|total|shape|head|hidden|expert|const|one|two|three|four|eight|sixteen|zero|temp|tmp"
    r"|scratch|group|vector|vec|(ub|l1|l2|l0\w?) (size|bytes|capacity|num|data|counts?))\b"
)
"""Such a name is a fact unless it also names a tile or the cores."""
_CORES = re.compile(
    r"\b((?<!per )(?<!each )(?<!one )(?<!single )(?<!multi )(?<!min )cores?|aivs?|aics?|workers?"
    r"|block ?dim|(num|launch|max) blocks|^block (num|count)$)\b"
)
_BUFFERS = re.compile(
    r"\b(buffers?|bufs?|nbufs?|buffering|queue|que|depth|stages?|slots?|ping ?pong|db)\b"
)
_BUFFER_SWITCH = re.compile(r"double buf|ping ?pong|\bdb\b")
_SAYS_ITS_VALUE = re.compile(r"\b(double|single|no|db|triple|one|two|min)\b")
_TILE = re.compile(r"\b(tiles?|chunks?|pieces?|slices?|strips?|ub factor|row factor)\b")
_SHARE = re.compile(
    r"\b(segment|burst|step|once|elements? num|rows? batch|batch rows"
    r"|(per|each) (core|loop|pass|iter\w*|copy|round|batch|task|wave|trip|move|transfer))\b"
)
_THRESHOLD = re.compile(r"\b(threshold|limit|small|large|big|short|long|special)\b")
_MOST_BUFFERS = 4
_LEAST_SIZE = 64
_LARGEST_SIZE = 2**17
_GRANULES = (256, 512)
"""The bytes of a vector repeat and of a GM cache line."""
_LEAST_POWER, _ALIGNMENT = 32, 256


def propose(source: OperatorSource, chip: Chip, reports: Collection[CaseReport]) -> list[Variable]:
    """Return the constants to vary, the most likely first.

    `reports` are those of the cases with the current values.
    """
    running = _running_files(source, reports)
    code = "\n".join(source.files[path].code for path in running if path in source.files)
    found: list[tuple[int, Variable]] = []
    for name in source.definitions:
        for variable in constants_named(source, name):
            is_own = all(source.is_for_chip(each.path) for each in variable.definitions)
            is_written = all(_has_number(each.text) for each in variable.definitions)
            if not (is_own and is_written and (role := role_of(source, chip, variable))):
                continue
            is_safe = role != "size" or _wrong_value_is_detected(variable, reports)
            if is_safe and _is_in_use(source, variable, running, code):
                found.append((_ORDER.index(role), with_values(source, chip, variable, None)))
    variables = [each for _, each in sorted(found, key=lambda entry: entry[0]) if each.values[1:]]
    return [each for each in variables if not depends_on(source, each, variables)]


def with_values(
    source: OperatorSource, chip: Chip, variable: Variable, given: Collection[int] | None
) -> Variable:
    """Return the variable with the given values, or else with the usual values for its role."""
    role, current = role_of(source, chip, variable), variable.current
    if given is None:
        given = [v for v in _values(role, variable, chip) if v <= largest_value(variable)]
    wanted = {"cores": chip.vector_cores, "buffers": 1 if _is_switch(variable) else 2}
    likely = max((value for value in given if value <= wanted.get(role or "", -1)), default=None)
    return replace(variable, values=tuple(sorted({current, *given})), likely=likely)


def role_of(source: OperatorSource, chip: Chip, variable: Variable) -> Role | None:
    words = _words(variable)
    value = variable.current
    if _is_switch(variable):
        return "buffers" if _BUFFER_SWITCH.search(words) else None
    if value < 1 or str(value) in words.split() or _FACT.search(words):
        return None
    is_tile, uses = _TILE.search(words), _Uses(source, variable)
    is_count = value <= chip.vector_cores and not uses.sizes_array
    is_cores = uses.launches or (_CORES.search(words) and uses.is_in_launching_file)
    if is_count and is_cores and not is_tile:
        return "cores"
    if uses.selects or (_LIKELY_FACT.search(words) and not is_tile):
        return None
    if _is_buffer_limit(variable) and value <= chip.arch.event_ids and uses.is_only_copied:
        return "buffers"
    if value <= _MOST_BUFFERS:
        is_named = _BUFFERS.search(words) and (value == 1 or uses.is_sent or uses.is_argument)
        if is_named or uses.counts_buffers:
            return None if _SAYS_ITS_VALUE.search(words) else "buffers"
    if value > _LARGEST_SIZE or (value in _GRANULES and uses.aligns and not is_tile):
        return None
    if is_tile or _SHARE.search(words):
        return "tile"
    is_granule = value <= max(_GRANULES) and re.search(r"\bblock (size|bytes)\b", words)
    if (is_granule and not uses.is_sent) or _THRESHOLD.search(words) or not uses.sizes_work:
        return None
    is_rows = re.search(r"\b(rows|lines)\b", words)
    return "size" if is_rows or (value >= _LEAST_SIZE and value % 16 == 0) else None


def _is_switch(variable: Variable) -> bool:
    is_named = re.search(r"(?i)(^|_|^k)(use|enable)", variable.name)
    return largest_value(variable) == 1 or bool(is_named and variable.current in (0, 1))


def _is_buffer_limit(variable: Variable) -> bool:
    words = _words(variable)
    return bool(_BUFFERS.search(words) and re.search(r"\bmax\b", words))


def _words(variable: Variable) -> str:
    return " ".join(_WORD.findall(variable.name)).lower()


class _Uses:
    """How the code uses a constant, or one that is computed from it."""

    def __init__(self, source: OperatorSource, variable: Variable) -> None:
        files = [file for path, file in source.files.items() if source.is_for_chip(path)]
        names = {each.name for each in source.dependents(variable.definitions)}
        self._files = [file.code for file in files if any(name in file.code for name in names)]
        self._derived = rf"\b(?:{'|'.join(sorted(names))})\b"
        self._name = rf"\b{variable.name}\b"

    def _has(self, pattern: str) -> bool:
        return any(re.search(pattern, code) for code in self._files)

    @property
    def launches(self) -> bool:
        """Whether it is the blockDim, or limits a number of cores."""
        name, cores = self._name, r"(?i:block_?dim|core_?num|cores|num_?blocks)"
        pattern = rf"(SetBlockDim\s*\(|<<<|{cores}\w*\s*=)\s*{name}\s*[,);]"
        pattern += rf"|{cores}\w*\s*[=(]\s*(std::)?min\b[^;]*[(,]\s*{name}\s*[,)]"
        return self._has(pattern)

    @property
    def is_in_launching_file(self) -> bool:
        """Whether it is in a file that sets blockDim.

        A kernel cannot choose its cores, so a count that is only in the kernel is not a free
        choice.
        """
        return self._has(r"(?i)BlockDim\s*\(|NumBlocks|<<<|TilingContext|#\s*(pragma once|ifndef)")

    @property
    def counts_buffers(self) -> bool:
        return self._has(rf"InitBuffer\s*\([^,;]+,\s*(\w+::)*{self._derived}\s*,")

    @property
    def is_argument(self) -> bool:
        """Whether it is a template argument."""
        return self._has(rf"\w<[^;<>()]*{self._name}[^;<>()]*>")

    @property
    def is_sent(self) -> bool:
        """Whether it is stored unchanged in TilingData, or is the number of elements in a
        buffer.
        """
        name = self._name
        pattern = rf"set_\w+\s*\(\s*{name}\s*\)|(\.|->)\w+\s*=\s*{name}\s*;"
        return self._has(rf"{pattern}|InitBuffer\s*\([^;]*,\s*{name}\s*\*\s*sizeof")

    @property
    def is_only_copied(self) -> bool:
        """Whether it is the first value of a variable or its upper limit, and never a factor."""
        name = self._name
        is_copied = self._has(rf"=\s*{name}\s*;|(?i:\bmin)(<\w+>)?\s*\([^;]*{name}")
        return is_copied and not self._has(rf"[*/]\s*{name}|{name}\s*[*/]") and not self.sizes_array

    @property
    def selects(self) -> bool:
        calls = r"TilingKey|TILING_KEY_IS|Get(Optional|Dynamic)?(Input|Output)\w*|GetDim|GetAttr\w*"
        return self._has(rf"({calls})\s*\(\s*{self._name}|\bcase\s+{self._name}")

    @property
    def sizes_array(self) -> bool:
        return self._has(rf"\w\s+\w+\s*\[\s*{self._name}\s*\]|_DEF_ARR\s*\([^,]*,\s*{self._name}")

    @property
    def aligns(self) -> bool:
        name = self._name
        return self._has(rf"/\s*{name}\s*\)?\s*\*\s*{name}|(?i:align|round)\w*\s*\([^;]*,\s*{name}")

    @property
    def sizes_work(self) -> bool:
        """Whether it sets the size of a buffer, limits a size or is stored in TilingData, directly
        or through one variable.
        """
        for code in self._files:
            holders = re.findall(rf"\b(\w+)\s*=(?!=)[^;=]*{self._derived}", code)
            names = "|".join([self._derived, *(rf"\b{each}\b" for each in holders)])
            pattern = rf"(InitBuffer|(?i:\bmin)(<\w+>)?|set_\w+)\s*\([^;]*({names})"
            if re.search(rf"{pattern}|(\.|->)\w+\s*=[^;=]*({names})", code):
                return True
        return False


def _running_files(source: OperatorSource, reports: Collection[CaseReport]) -> set[str]:
    """The host's files, and the kernel's files in which a case starts, copies or allocates."""
    named = {copy.path for report in reports for copy in report.copies}
    for budget in (budget for report in reports for budget in report.budgets):
        named |= {budget.path, *(each.path for each in budget.buffers)}
    return {*map(source.path_of, named), *filter(source.is_in_host, source.files)}


def _wrong_value_is_detected(variable: Variable, reports: Collection[CaseReport]) -> bool:
    """Whether a wrong value would be detected.

    Only changes in the bytes that are moved are detected, and the length of a row may not change
    those.
    """
    tensors = [each for report in reports for given in report.inputs for each in tensors_of(given)]
    is_row = any(each.shape[1:] and each.shape[-1] == variable.current for each in tensors)
    is_in_kernel = not all(is_host_file(each.path) for each in variable.definitions)
    is_exact = all(each.exact for report in reports for each in report.tensors)
    return is_exact and not (is_row and is_in_kernel)


def _has_number(text: str) -> bool:
    return bool(LITERAL.search(text)) or text in ("true", "false")


def _is_in_use(
    source: OperatorSource, variable: Variable, running: Collection[str], code: str
) -> bool:
    """Whether the files that run use it outside its definition, or use a constant that is computed
    from it.
    """
    for each in source.dependents(variable.definitions):
        places = [d for d in source.definitions[each.name] if d.path in running]
        is_hidden = places and each not in places
        if not is_hidden and len(re.findall(rf"\b{each.name}\b", code)) > len(places):
            return True
    return False


def _values(role: Role | None, variable: Variable, chip: Chip) -> Iterator[int]:
    current = variable.current
    if _is_switch(variable):
        yield from (0, 1)
    elif role == "cores":
        yield from range(1, chip.vector_cores + 1)
    elif role == "buffers" and _is_buffer_limit(variable):
        yield from range(2, chip.arch.event_ids + 1)
    elif role == "buffers":
        # With fewer buffers only in the host, the host would overestimate the free space in UB.
        is_host_only = all(is_host_file(each.path) for each in variable.definitions)
        yield from range(current if is_host_only else 1, 3)
    else:
        yield from _sizes(max(current, 1))


def _sizes(current: int) -> Iterator[int]:
    """Four sizes for each doubling. They keep the alignment that the current size has."""
    alignment = min(current & -current, _ALIGNMENT) if current >= _LEAST_POWER else 1
    for size in {(steps << power) // 4 for power in range(32) for steps in (4, 5, 6, 7)}:
        is_aligned = size % alignment == 0 or (size.bit_count() == 1 and size >= _LEAST_POWER)
        if is_aligned and current / 32 <= size <= max(min(current * 1024, _LARGEST_SIZE), current):
            yield size
