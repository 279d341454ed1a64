"""Answer a command's request on this machine, or by asking the service that `--server` names."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel

from app.cli.options import local_chip
from cost_model.chips import Chip

RequestT = TypeVar("RequestT", bound=BaseModel)
ReplyT = TypeVar("ReplyT", bound=BaseModel)


def ask(
    server: str | None,
    path: str,
    job: Callable[[RequestT, tuple[Chip, ...]], ReplyT],
    request: RequestT,
    reply_type: type[ReplyT],
) -> ReplyT:
    """Answer a request.

    `job` is the function that the route at `path` runs. Without a server, the request's `chip` may
    be a profile file.
    """
    if server:
        from app.client import Client

        with Client(server) as client:
            return client.post(path, request, reply_type)
    chip = local_chip(dict(request)["chip"])
    return job(request.model_copy(update={"chip": chip.name}), (chip,))
