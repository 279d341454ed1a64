"""Read a program's debug information: the layout of a plain struct, and the line of an address."""

from __future__ import annotations

import io
import os
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from tilewright.host.layouts import Field, Layout

_STRUCTS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
_ALIASES = (
    "DW_TAG_typedef",
    "DW_TAG_const_type",
    "DW_TAG_volatile_type",
    "DW_TAG_enumeration_type",
)
_KINDS = {2: "u", 4: "f", 5: "i", 6: "i", 7: "u", 8: "u"}
"""By DW_AT_encoding: boolean, float, signed, signed char, unsigned, unsigned char."""
_LIBRARIES = ("std", "__gnu_cxx", "__cxxabiv1", "gert", "ge", "fe", "tilewright")


class DebugInfo:
    def __init__(self, program: Path) -> None:
        self._dwarf: Any = ELFFile(io.BytesIO(program.read_bytes())).get_dwarf_info()
        self._lines: dict[int, list[tuple[int, str | None, int]]] = {}

    def structs(self, name: str) -> Iterator[tuple[str, int, Layout]]:
        """The qualified name, size and layout of each struct or alias with this last name."""
        for unit in self._dwarf.iter_CUs():
            for scope, entry in _named(unit.get_top_DIE(), name, ""):
                target = _without_aliases(entry)
                if target.tag in _STRUCTS and (size := _value(target, "byte_size")):
                    yield scope + name, size, _layout(target)

    def line_of(self, address: int) -> tuple[str, int] | None:
        """Return the file and line of an address, or None if it is outside the user's files.

        Only those are compiled with relative paths.
        """
        for offset in self._units_at(address):
            if offset not in self._lines:
                self._lines[offset] = self._line_table(self._dwarf.get_CU_at(offset))
            rows = self._lines[offset]
            index = bisect_right(rows, address, key=lambda row: row[0]) - 1
            if index >= 0 and (path := rows[index][1]):
                return path, rows[index][2]
        return None

    def _units_at(self, address: int) -> list[int]:
        return [unit for start, end, unit in self._ranges if start <= address < end]

    @cached_property
    def _ranges(self) -> list[tuple[int, int, int]]:
        if table := self._dwarf.get_aranges():
            return [(e.begin_addr, e.begin_addr + e.length, e.info_offset) for e in table.entries]
        return [(0, 2**64, unit.cu_offset) for unit in self._dwarf.iter_CUs()]

    def _line_table(self, unit: Any) -> list[tuple[int, str | None, int]]:
        program = self._dwarf.line_program_for_CU(unit)
        folders = [os.fsdecode(folder) for folder in program["include_directory"]]
        # The first folder is the one that the compiler ran in. Before DWARF 5, it is not listed.
        is_listed = program["version"] >= 5
        folders = ["", *folders[is_listed:]]
        files = [Path(folders[f.dir_index], os.fsdecode(f.name)) for f in program["file_entry"]]
        paths = [None if file.is_absolute() else os.path.normpath(file) for file in files]
        states = [entry.state for entry in program.get_entries() if entry.state]
        states.sort(key=lambda state: (state.address, not state.end_sequence))
        return [
            (s.address, None if s.end_sequence else paths[s.file - (not is_listed)], s.line)
            for s in states
        ]


def _value(entry: Any, attribute: str) -> Any:
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return found.value if found else None


def _name(entry: Any) -> str:
    return bytes(_value(entry, "name") or b"").decode(errors="replace")


def _named(scope: Any, name: str, prefix: str) -> Iterator[tuple[str, Any]]:
    for entry in scope.iter_children():
        is_type = entry.tag in _STRUCTS or entry.tag == "DW_TAG_typedef"
        if not is_type and entry.tag != "DW_TAG_namespace":
            continue
        own = _name(entry)
        if is_type and own.partition("<")[0] == name:
            yield prefix, entry
        elif entry.has_children and own not in _LIBRARIES:
            yield from _named(entry, name, f"{prefix}{own}::" if own else prefix)


def _without_aliases(entry: Any) -> Any:
    while entry.tag in _ALIASES and "DW_AT_type" in entry.attributes:
        entry = entry.get_DIE_from_attribute("DW_AT_type")
    return entry


def _layout(struct: Any) -> Layout:
    """The members of a base class, or of a struct with no name, count as the struct's own."""
    fields: list[Field] = []
    for member in struct.iter_children():
        is_static = _value(member, "declaration") or _value(member, "external")
        if member.tag not in ("DW_TAG_member", "DW_TAG_inheritance") or is_static:
            continue
        offset = _value(member, "data_member_location") or 0
        if _value(member, "bit_size") or not isinstance(offset, int):
            continue
        field = _field(_name(member), offset, member.get_DIE_from_attribute("DW_AT_type"))
        inner = [each._replace(offset=offset + each.offset) for each in field.fields]
        fields += [field] if field.name else inner
    return tuple(fields)


def _field(name: str, offset: int, entry: Any) -> Field:
    entry = _without_aliases(entry)
    if entry.tag == "DW_TAG_array_type":
        element = _field(name, offset, entry.get_DIE_from_attribute("DW_AT_type"))
        dims = tuple(map(_length, entry.iter_children()))
        return element._replace(dims=dims + element.dims)
    size = _value(entry, "byte_size") or 0
    if entry.tag not in _STRUCTS:
        return Field(name, offset, _KINDS.get(_value(entry, "encoding"), "?"), size)
    fields = _layout(entry)
    if _name(entry).startswith("array<") and len(fields) == 1:
        return fields[0]._replace(name=name, offset=offset)
    return Field(name, offset, "s", size, (), fields)


def _length(subrange: Any) -> int:
    last = _value(subrange, "upper_bound")
    return int(_value(subrange, "count") or (0 if last is None else last + 1))
