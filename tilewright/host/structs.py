"""Find the layout of the TilingData in a reply."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from tilewright.host.cache import Cache, digest
from tilewright.host.layouts import Layout, parse_layout
from tilewright.host.linker import qualified_name
from tilewright.host.process import Reply
from tilewright.host.sources import HostSources

if TYPE_CHECKING:
    from tilewright.host.debug_info import DebugInfo

_KERNEL_STRUCT = re.compile(
    r"\b(?:REGISTER_TILING_DEFAULT|GET_TILING_DATA_WITH_STRUCT|ASCENDC_TPL_TILING_STRUCT_SEL"
    r'|REGISTER_TILING_FOR_TILINGKEY(?=\s*\(\s*"))\s*\(\s*(?:"[^"]*"\s*,\s*)?(?:\w*::)*(\w+)'
)


class Structs:
    def __init__(
        self,
        program_name: str,
        sources: HostSources,
        cache: Cache,
        debug_info: Callable[[], DebugInfo],
    ) -> None:
        self._program_name, self._sources, self._cache = program_name, sources, cache
        self._debug_info = debug_info
        self._layouts: dict[tuple[str | None, str | None, int], Layout] = {}

    def layout_of(self, reply: Reply) -> Layout:
        """Return the layout. It is empty if the bytes cannot be matched to exactly one struct."""
        key = (reply.get("layout"), reply.get("struct"), reply["size"])
        if key not in self._layouts:
            self._layouts[key] = parse_layout(key[0] or self._plain(key[1], key[2]))
        return self._layouts[key]

    def _plain(self, mangled: str | None, size: int) -> str:
        """Bytes with no type are matched by size to a struct that the kernel names."""
        names = [] if mangled else sorted(set(_KERNEL_STRUCT.findall(self._sources.kernel_text())))
        file = digest(self._program_name, mangled, size, names) + ".layout"
        if (text := self._cache.read(file)) is None:
            layout = self._by_type(mangled, size) if mangled else self._by_size(names, size)
            self._cache.write(file, text := json.dumps(layout))
        return text

    def _by_type(self, mangled: str, size: int) -> Layout:
        parts = [part for part in qualified_name(mangled) if not part.startswith("_GLOBAL__N")]
        is_template = bool(re.search(rf"{re.escape(parts[-1])}I", mangled))
        found = set()
        for name, own_size, layout in self._debug_info().structs(parts[-1]):
            if name == "::".join(parts) and not is_template:
                return layout
            if name == "::".join(parts) and own_size == size:
                found.add(layout)
        return found.pop() if len(found) == 1 else ()

    def _by_size(self, names: list[str], size: int) -> Layout:
        structs = (each for name in names for each in self._debug_info().structs(name))
        found = {layout for _, own_size, layout in structs if own_size == size}
        return found.pop() if len(found) == 1 else ()
