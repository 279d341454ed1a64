"""What a route needs from the running service: answers, cached and within bounds."""

from __future__ import annotations

import asyncio
import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Annotated, Any

from cachetools import LRUCache
from fastapi import Depends, Request, Response
from pydantic import BaseModel, ValidationError

from app.api.jobs import Job, JobError, RequestT, reply_to
from app.api.lanes import Lane
from app.api.logs import OUR_FAULT, log
from app.api.settings import Settings
from app.batch import BatchItem, read_item
from app.problems import Fault, faults_of
from cost_model import InputError
from cost_model.copies.answers import plan_copy, trace_copy
from cost_model.requests import RecommendRequest, answer_estimate, answer_recommend, list_chips

_QUICK_JOBS = (answer_estimate, plan_copy, trace_copy)
"""These run in threads of the serving process, so they never wait behind a search."""
_QUICK_THREADS = 2
_CACHE_ENTRY_BYTES = 300
"""What an entry takes beyond its reply."""


class Service:
    def __init__(self, settings: Settings) -> None:
        self.profiles = settings.profiles
        lane = partial(Lane, queue=settings.queue, deadline_s=settings.deadline_s)
        self._quick = lane(_QUICK_THREADS, in_processes=False)
        self._slow = lane(settings.workers or 1, in_processes=settings.workers > 0)
        self._cache: LRUCache[bytes, bytes] = LRUCache(settings.cache_mib * 2**20, _entry_bytes)
        self._under_way: dict[bytes, asyncio.Task[bytes]] = {}

    @cached_property
    def chip_list(self) -> str:
        return list_chips(self.profiles).model_dump_json()

    async def start(self) -> None:
        await self._slow.start()

    async def answer(self, job: Job[RequestT], request: RequestT) -> Response:
        """Run `job` away from the event loop, and send its reply as JSON."""
        lane = self._quick if job in _QUICK_JOBS else self._slow
        key = _key(job, request)
        if (reply := self._cache.get(key)) is None:
            async with lane.admit():
                reply = await self._reply(lane, key, job, request)
        return Response(reply, media_type="application/json")

    async def answer_batch(self, items: Sequence[Any]) -> Response:
        """A batch is one request in the queue, whose items take turns with other users' work."""
        replies, waiting = [b""] * len(items), enumerate(items)

        async def work_through() -> None:
            for index, item in waiting:
                replies[index] = await self._item(item)

        async with self._slow.admit():
            tasks = [asyncio.create_task(work_through()) for _ in range(self._slow.width)]
            try:
                await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()
        return Response(b'{"items":[%b]}' % b",".join(replies), media_type="application/json")

    async def _item(self, item: Any) -> bytes:
        await asyncio.sleep(0)  # A run of refused or cached items must not hold the event loop.
        try:
            request = read_item(item)
            key = _key(answer_recommend, request)
            reply = await self._reply(self._slow, key, answer_recommend, request)
        except (InputError, ValidationError) as error:
            faults = faults_of(error, RecommendRequest.model_fields)
        except JobError as error:
            log.error("%s", error)
            faults = [Fault(type="internal_server_error", loc=(), msg=OUR_FAULT)]
        else:
            return b'{"recommendation":%b}' % reply
        return BatchItem(detail=tuple(faults)).model_dump_json().encode()

    async def _reply(self, lane: Lane, key: bytes, job: Job[Any], request: BaseModel) -> bytes:
        """Equal requests share one run, which goes on into the cache if they stop waiting."""
        if (reply := self._cache.get(key)) is not None:
            return reply
        if key not in self._under_way:
            work = partial(reply_to, job, request, self.profiles)
            self._under_way[key] = asyncio.create_task(lane.run(work))
            self._under_way[key].add_done_callback(partial(self._keep, key))
        return await asyncio.shield(self._under_way[key])

    def _keep(self, key: bytes, task: asyncio.Task[bytes]) -> None:
        del self._under_way[key]
        if task.cancelled() or task.exception():
            return
        if _entry_bytes(task.result()) <= self._cache.maxsize:
            self._cache[key] = task.result()


def _key(job: Job[Any], request: BaseModel) -> bytes:
    """Keys that were left out count, since a reply says what it assumed for them."""
    text = f"{job.__module__}.{job.__qualname__} {request.model_dump_json(exclude_unset=True)}"
    return hashlib.sha256(text.encode()).digest()


def _entry_bytes(reply: bytes) -> int:
    return len(reply) + _CACHE_ENTRY_BYTES


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_service)]
