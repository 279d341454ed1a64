"""Limits on load: a few jobs run, a queue of requests waits, and other requests are refused."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio
from anyio import to_process, to_thread

from app.api.jobs import in_worker, warm_up
from app.api.refusals import RefusedError

_WORKER_START_S = 10
"""The extra time after the deadline before a worker is killed.

A new worker may still be importing modules.
"""


class Lane:
    def __init__(self, width: int, queue: int, deadline_s: float, *, in_processes: bool) -> None:
        self.width = width
        self._capacity, self._deadline_s = width + queue, deadline_s
        self.in_processes = in_processes
        self._slots = asyncio.Semaphore(width)
        self._admitted = 0

    async def start(self) -> None:
        if self.in_processes:
            await asyncio.gather(*(self.run(warm_up) for _ in range(self.width)))

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        """Reserve a place in the queue for one request, until its deadline."""
        if self._admitted >= self._capacity:
            raise RefusedError(429, f"the queue is full, with {self._admitted} requests")
        self._admitted += 1
        try:
            async with asyncio.timeout(self._deadline_s):
                yield
        except TimeoutError:
            problem = f"no answer within the deadline of {self._deadline_s:g} s"
            raise RefusedError(503, problem) from None
        finally:
            self._admitted -= 1

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until one more job may run. Raises `TimeoutError` after a deadline."""
        async with asyncio.timeout(self._deadline_s):
            await self._slots.acquire()
        try:
            yield
        finally:
            self._slots.release()

    async def run(self, work: Callable[[], bytes]) -> bytes:
        """Run a job, inside a `turn`. A worker is killed if it is cancelled or passes a deadline.

        A job that starts late still gets the full time. Killing it earlier would restart a worker
        for every request in a long queue, and the client's retry can use its result.
        """
        if self.in_processes:
            return await self._run_in_process(work)
        return await to_thread.run_sync(work, limiter=_own_limiter())

    async def _run_in_process(self, work: Callable[[], bytes]) -> bytes:
        limiter = _own_limiter()
        try:
            with anyio.fail_after(self._deadline_s + _WORKER_START_S):
                return await to_process.run_sync(in_worker, work, cancellable=True, limiter=limiter)
        except anyio.BrokenWorkerProcess:
            raise RefusedError(
                503, "a worker process ended unexpectedly, and will be replaced"
            ) from None


def _own_limiter() -> anyio.CapacityLimiter:
    """Return a separate limiter, so that the slots of a lane limit it, and not anyio's shared
    limit.
    """
    return anyio.CapacityLimiter(1)
