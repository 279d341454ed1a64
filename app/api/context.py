"""What a route needs from the running service: cached answers, within the limits on load."""

from __future__ import annotations

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from pydantic import BaseModel, ValidationError

from app.answers import answer_estimate, answer_plan, answer_recommend
from app.api.jobs import Job, JobError, RequestT, reply_to
from app.api.lanes import Lane
from app.api.logs import OUR_FAULT, log
from app.api.replies import Reply
from app.api.runs import Runs
from app.api.settings import Settings
from cost_model import InputError
from cost_model.answers import Fault, RecommendRequest, faults_of, list_chips
from cost_model.copies import trace_copy
from tilewright.batch import NO_ROOM, BatchItem, read_item
from tilewright.limits import MAX_REPLY_BYTES

_QUICK_JOBS = (answer_estimate, answer_plan, trace_copy)
"""These run in threads of the serving process, so they never wait behind a search."""
_QUICK_THREADS = 2
_ITEMS_AHEAD_PER_WORKER = 4
"""Start more items than there are workers, so that one slow item does not leave the others idle."""
_NO_ROOM = NO_ROOM.model_dump_json().encode()

_Parts = tuple[bytes, ...]
"""Pieces of JSON. They are never joined, so equal items share the memory of one reply."""


class Service:
    def __init__(self, settings: Settings) -> None:
        self.profiles = settings.profiles
        lane = partial(Lane, queue=settings.queue, deadline_s=settings.deadline_s)
        self._quick = lane(_QUICK_THREADS, in_processes=False)
        self._slow = lane(settings.workers or 1, in_processes=settings.workers > 0)
        self._runs = Runs(settings.cache_mib * 2**20)
        self._reply = partial(Reply, under_way=set(), deadline_s=settings.deadline_s)

    @cached_property
    def chip_list(self) -> str:
        return list_chips(self.profiles).model_dump_json()

    async def start(self) -> None:
        await self._slow.start()

    async def answer(self, job: Job[RequestT], request: RequestT) -> Response:
        """Run `job` away from the event loop, and send its reply as JSON."""
        lane = self._quick if job in _QUICK_JOBS else self._slow

        async def make(reply: Reply) -> None:
            key = _key(job, request)
            if (text := self._runs.cached(key)) is None:
                async with lane.admit():
                    text = await self._runs.result(key, lane, self._work(job, request), reply)
            reply.add(text)

        return self._reply(make)

    async def answer_batch(self, items: Sequence[Any]) -> Response:
        """Answer a batch. It counts as one request in the queue, and its items alternate with the
        work of other users.
        """
        return self._reply(partial(self._make_batch, items))

    async def _make_batch(self, items: Sequence[Any], reply: Reply) -> None:
        """Items are added in order, so the reply is full at the same item on every service."""
        started: list[asyncio.Task[_Parts]] = []
        answered, ahead = 0, _ITEMS_AHEAD_PER_WORKER * self._slow.width
        turns = asyncio.Semaphore(self._slow.width)

        async def answer(item: Any) -> _Parts:
            async with turns:
                return await self._item(item, reply)

        reply.add(b'{"items":[')
        async with self._slow.admit():
            try:
                while answered < len(items) and reply.size_bytes < MAX_REPLY_BYTES:
                    started += [
                        asyncio.create_task(answer(item))
                        for item in items[answered + len(started) : answered + ahead]
                    ]
                    reply.add(b"," * bool(answered), *await started.pop(0))
                    answered += 1
            finally:
                for task in started:
                    task.cancel()
                await asyncio.gather(*started, return_exceptions=True)
        reply.add((b"," + _NO_ROOM) * (len(items) - answered), b"]}")

    async def _item(self, item: Any, reply: Reply) -> _Parts:
        try:
            request = read_item(item)
            key, work = _key(answer_recommend, request), self._work(answer_recommend, request)
            text = await self._runs.result(key, self._slow, work, reply)
        except (InputError, ValidationError) as error:
            faults = faults_of(error, RecommendRequest.model_fields)
        except JobError as error:
            log.error("%s", error)
            faults = [Fault(type="internal_server_error", loc=(), msg=OUR_FAULT)]
        else:
            return b'{"recommendation":', text, b"}"
        return (BatchItem(detail=tuple(faults)).model_dump_json().encode(),)

    def _work(self, job: Job[Any], request: BaseModel) -> Callable[[], bytes]:
        return partial(reply_to, job, request, self.profiles)


def _key(job: Job[Any], request: BaseModel) -> bytes:
    """Return the cache key.

    It depends on which keys were left out, because a reply says what it assumed for them.
    """
    text = f"{job.__module__}.{job.__qualname__} {request.model_dump_json(exclude_unset=True)}"
    return hashlib.sha256(text.encode()).digest()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_service)]
