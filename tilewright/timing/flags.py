"""Number the flags and queues of a core."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from tilewright.reader import ReadSync


class Flags:
    """Flags that one call uses in turn, as in ping-pong, get one number and form a queue.

    So a loop that represents many iterations has their overlap, although its body has only
    one ID.
    """

    def __init__(self) -> None:
        self._parents: dict[object, object] = {}
        self._numbers: dict[object, int] = {}
        self._ids: defaultdict[object, set[int]] = defaultdict(set)

    def join(self, calls: Iterable[ReadSync]) -> None:
        """Join the flags that each call uses. Do this before any flag gets a number."""
        for call in calls:
            if call.api.flag_use and isinstance(call.flag, int):
                self._parents[self._root(_site(call))] = self._root(_flag(call))
                self._ids[_site(call)].add(call.flag)

    def of(self, call: ReadSync) -> int:
        """The number of a call's flag.

        A flag with an unknown ID gets the number of the call's other flags, or else the
        number for its two pipes.
        """
        return self.named(_site(call) if _site(call) in self._ids else _flag(call))

    def named(self, key: object) -> int:
        return self._numbers.setdefault(self._root(key), len(self._numbers))

    def turns(self, call: ReadSync) -> int:
        """How many IDs this call uses."""
        return len(self._ids.get(_site(call), ()))

    def _root(self, key: object) -> object:
        while (parent := self._parents.get(key, key)) != key:
            key = parent
        return key


def _site(call: ReadSync) -> object:
    return call.position, call.doubt.calls, call.pipes


def _flag(call: ReadSync) -> object:
    pipes = call.pipes if call.api.syncs == "flag" else ()
    return pipes, call.flag if isinstance(call.flag, int) else None
