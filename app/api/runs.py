"""Equal requests share one run of their job, and its reply is cached for later requests."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial

from cachetools import LRUCache

from app.api.lanes import Lane
from app.api.replies import Reply

_CACHE_ENTRY_BYTES = 300
"""The memory of a cache entry, in addition to its reply."""
_UNWANTED_RUN_S = 2
"""How long a job continues after its clients have left.

A new worker takes about as long to start.
"""


class _Run:
    def __init__(self, lane: Lane, work: Callable[[], bytes]) -> None:
        self.waiting: list[Reply] = []
        self._lane, self._has_begun = lane, False
        self._stop: asyncio.TimerHandle | None = None
        self.task = asyncio.create_task(self._run(work))

    async def _run(self, work: Callable[[], bytes]) -> bytes:
        async with self._lane.turn():
            self._has_begun = True
            return await self._lane.run(work)

    def join(self, reply: Reply) -> None:
        self.waiting.append(reply)
        if self._stop:
            self._stop.cancel()

    def leave(self, reply: Reply, stop: Callable[[], None]) -> None:
        """Remove a waiting client.

        After a deadline the client will retry, so a job that has started continues.
        """
        self.waiting.remove(reply)
        if self.waiting or self.task.done():
            return
        if not self._has_begun:
            stop()
        elif reply.client_has_left and self._lane.in_processes:  # A thread cannot be stopped.
            self._stop = asyncio.get_running_loop().call_later(_UNWANTED_RUN_S, stop)


class Runs:
    def __init__(self, cache_bytes: int) -> None:
        self._cache: LRUCache[bytes, bytes] = LRUCache(cache_bytes, _entry_bytes)
        self._under_way: dict[bytes, _Run] = {}

    def cached(self, key: bytes) -> bytes | None:
        return self._cache.get(key)

    async def result(
        self, key: bytes, lane: Lane, work: Callable[[], bytes], reply: Reply
    ) -> bytes:
        """Return the result of `work` for `reply`. Calls with equal keys must do the same work."""
        if (cached := self.cached(key)) is not None:
            return cached
        if (run := self._under_way.get(key)) is None:
            run = self._under_way[key] = _Run(lane, work)
            run.task.add_done_callback(partial(self._keep, key, run))
        run.join(reply)
        try:
            return await asyncio.shield(run.task)
        finally:
            run.leave(reply, partial(self._stop, key, run))

    def _stop(self, key: bytes, run: _Run) -> None:
        self._forget(key, run)  # Do this immediately, so that no request joins a cancelled run.
        run.task.cancel()

    def _forget(self, key: bytes, run: _Run) -> None:
        if self._under_way.get(key) is run:
            del self._under_way[key]

    def _keep(self, key: bytes, run: _Run, task: asyncio.Task[bytes]) -> None:
        self._forget(key, run)
        if task.cancelled() or task.exception():
            return
        if _entry_bytes(task.result()) <= self._cache.maxsize:
            self._cache[key] = task.result()


def _entry_bytes(reply: bytes) -> int:
    return len(reply) + _CACHE_ENTRY_BYTES
