"""Count how often a script waits for its loads, and how often it stores."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from cost_model.pricing import Order, Script, Stream
from cost_model.program import WORKSPACE


class Rounds:
    """Loads that follow each other are waited for together, and so are stores."""

    def __init__(self, script: Script, streams: Sequence[Stream], sources: Mapping[int, str]):
        self._events, self._streams, self._sources = script.events, streams, sources
        self._loading: Stream | None = None
        self._is_storing = False
        self.by_kind = self._count(script.order)
        """The numbers of `load`, `store`, `scalar` and `exchange` rounds, as `Traffic` has them."""

    def _count(self, order: Order) -> Counter[str]:
        counts = Counter[str]()
        for item in order:
            if isinstance(item, int):
                if kind := self._round_at(item):
                    counts[kind] += 1
                continue
            counts += self._count(item.body)
            for kind, count in self._count(item.body).items():
                counts[kind] += count * (item.trips - 1)
        return counts

    def _round_at(self, number: int) -> str | None:
        kind, pipe, target = self._events[number][:3]
        if kind == "copy" and pipe != "MTE2":
            was_storing, self._is_storing = self._is_storing, True
            return None if was_storing else "store"
        if kind in ("copy", "compute"):
            self._is_storing &= pipe == "S"
            self._loading = self._streams[target] if kind == "copy" else self._loading
            return None
        waits = self._sources[target] == "MTE2" if kind == "wait" else pipe in ("ALL", "MTE2")
        if not (waits and self._loading and kind != "set"):
            return None
        stream, self._loading = self._loading, None
        return "exchange" if stream.operand == WORKSPACE else "scalar" if pipe == "S" else "load"
