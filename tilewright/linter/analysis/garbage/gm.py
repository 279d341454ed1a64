"""What the stores of all cores say about garbage in GM."""

from __future__ import annotations

from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from tilewright.reader import Launch, ReadCopy


class Gm:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self.defined_span = cache(self._defined_span)
        self._spans = cache(self._spans_of_stores)

    @cached_property
    def _stores(self) -> dict[str, list[ReadCopy]]:
        stores: dict[str, list[ReadCopy]] = {}
        for copy in self._launch.copies:
            if copy.gm_side == "dst":
                stores.setdefault(copy.dst.buffer.name, []).append(copy)
        return stores

    def _spans_of_stores(self, name: str) -> NDArray[np.float64]:
        """A row of starts and a row of ends. An address may be too large for an int64."""
        return np.array([_span(store) or (0, 0) for store in self._stores[name]], float).T

    def is_workspace(self, name: str) -> bool:
        argument = self._launch.binding and self._launch.binding.arguments.get(name)
        return bool(argument.library_bytes) if argument else "work" in name.lower()

    def _is_traced(self, name: str) -> bool:
        return not any(name in run.untracked_roots for run in self._launch.runs)

    def stays(self, store: ReadCopy, offsets: NDArray[np.intp]) -> bool:
        """Whether one of these bytes of a store is inside its tensor, and no other store overwrites
        it.
        """
        place, name = store.dst, store.dst.buffer.name
        if place.room_bytes is not None:
            offsets = offsets[offsets < place.room_bytes]
        if store.atomic or not offsets.size:
            return bool(offsets.size)
        if place.address is None or store.times > 1 or not self._is_traced(name):
            return False
        addresses = place.address + offsets
        starts, ends = self._spans(name)
        for index in np.flatnonzero((starts <= addresses.max()) & (ends > addresses.min())):
            if self._stores[name][index] is not store:
                addresses = addresses[(addresses < starts[index]) | (addresses >= ends[index])]
                if not addresses.size:
                    return False
        return True

    def _defined_span(self, name: str) -> tuple[int, int] | None:
        """Return the range of a workspace outside which no store writes a value, or None if that is
        unknown.
        """
        launch, stores = self._launch, self._stores.get(name, [])
        is_shared = launch.fused or launch.cores is None or not all(r.exact for r in launch.runs)
        if is_shared or not (self.is_workspace(name) and self._is_traced(name) and stores):
            return None
        spans = [_span(store) for store in stores if not store.atomic]
        known = [span for span in spans if span]
        if len(known) < len(spans) or any(run.unread for run in launch.runs):
            return None
        return min((span[0] for span in known), default=0), max((s[1] for s in known), default=0)


def _span(store: ReadCopy) -> tuple[int, int] | None:
    if store.footprint is None or store.dst.address is None:
        return None
    reaches = [(count - 1) * step for count, step in store.gm_repeats]
    start, end = (store.dst.address + each for each in store.footprint.dst)
    return start + sum(min(each, 0) for each in reaches), end + sum(max(r, 0) for r in reaches)
