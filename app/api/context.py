"""What a route needs from the running service."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from cost_model.chips import Chip

RequestT = TypeVar("RequestT", bound=BaseModel)
Job = Callable[[RequestT, tuple[Chip, ...]], BaseModel]
"""A module-level, pure function of a request and the service's chip profiles."""


@dataclass(frozen=True)
class Service:
    profiles: tuple[Chip, ...] = ()

    async def answer(self, job: Job[RequestT], request: RequestT) -> Response:
        """Run `job` away from the event loop, and send its reply as JSON."""
        reply = await run_in_threadpool(job, request, self.profiles)
        return Response(reply.model_dump_json(), media_type="application/json")


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_service)]
