"""Link compiled files with the driver.

Host code often refers to functions that it never calls on the chosen chip. So an undefined symbol
is not an error here. Each gets its own unmapped address, and a use of it is reported with its name.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

from tilewright.host.cache import digest
from tilewright.host.compiler import LINK_FLAGS, first_cause
from tilewright.host.errors import HostBuildError
from tilewright.host.objects import Objects

_FIRST_ADDRESS, _ADDRESS_STEP = 0x100000, 0x100
"""The driver has the same range, in faults.h."""
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([\w.$]+)")


def undefined_symbols(objects: Objects, files: Sequence[Path]) -> list[str]:
    """Return the undefined symbols. If there are none, this call has also linked the program."""
    name = _name(objects, files)
    if (listed := objects.cache.read(f"{name}.undefined")) is None:
        output = _link(objects, files, [])
        symbols = sorted(set(_UNDEFINED.findall(output or "")))
        if output is not None and not symbols:
            raise HostBuildError(f"the link failed: {first_cause(output)}")
        objects.cache.write(f"{name}.undefined", listed := json.dumps(symbols))
    return list(json.loads(listed))


def link(objects: Objects, files: Sequence[Path], undefined: Sequence[str]) -> Path:
    name = f"{_name(objects, files)}.program"
    if not objects.cache.find(name) and (output := _link(objects, files, undefined)) is not None:
        raise HostBuildError(f"the link failed: {first_cause(output)}")
    return objects.cache.folder / name


def symbol_at(address: int, undefined: Sequence[str]) -> str | None:
    index = (address - _FIRST_ADDRESS) // _ADDRESS_STEP
    return undefined[index] if 0 <= index < len(undefined) else None


def qualified_name(symbol: str) -> list[str]:
    """The namespaces, classes and name in a mangled symbol or type, without template arguments."""
    start = re.match(r"(?:_Z(?:T[VIS])?)?(N[KVR]*)?(?=\d)", symbol)
    if not start:
        return [symbol]
    parts, rest = [], symbol[start.end() :]
    while length := re.match(r"L?(\d+)", rest):
        end = length.end() + int(length[1])
        parts.append(rest[length.end() : end])
        rest = rest[end:] if start[1] else ""
    return parts


def _name(objects: Objects, files: Sequence[Path]) -> str:
    return digest(objects.toolkit.name, [file.name for file in files])


def _link(objects: Objects, files: Sequence[Path], undefined: Sequence[str]) -> str | None:
    addresses = [
        f"-Wl,--defsym={symbol}={_FIRST_ADDRESS + index * _ADDRESS_STEP:#x}"
        for index, symbol in enumerate(undefined)
    ]
    with objects.cache.draft() as draft:
        inputs = [*files, objects.toolkit.driver]
        output = objects.compiler.run([*LINK_FLAGS, *addresses, *inputs, "-o", "host"], draft)
        if output is None:
            objects.cache.keep(draft / "host", f"{_name(objects, files)}.program")
        return output
