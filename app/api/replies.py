"""Make a reply while its client waits, and send it, with a limit on the memory of all replies."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from app.api.refusals import RefusedError
from tilewright.limits import MAX_HELD_REPLY_BYTES

_SMALL_REPLY_BYTES = 2**16
"""A reply this small is sent even when large replies use all the allowed memory."""
_CHUNK_BYTES = 2**18
"""The server keeps a copy of what the client has not read yet, so a reply is sent in chunks."""


class Reply(Response):
    """`make` adds the parts of the JSON. It is cancelled if the client closes the connection.

    `under_way` holds every reply of the service that is being made or sent.
    """

    def __init__(
        self, make: Callable[[Reply], Awaitable[None]], under_way: set[Reply], deadline_s: float
    ) -> None:
        super().__init__(media_type="application/json")
        self._make, self._under_way, self._deadline_s = make, under_way, deadline_s
        self._parts: list[bytes] = []
        self.size_bytes = 0
        self.client_has_left = False

    def add(self, *parts: bytes) -> None:
        self._parts += parts
        self.size_bytes += sum(map(len, parts))
        is_large = self.size_bytes > _SMALL_REPLY_BYTES
        if is_large and sum(reply.size_bytes for reply in self._under_way) > MAX_HELD_REPLY_BYTES:
            # Do this immediately. Otherwise the other replies would be refused too.
            self._under_way.discard(self)
            raise RefusedError(429, "too many large replies are in progress")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._under_way.add(self)
        try:
            await self._make_while_client_waits(receive)
            if not self.client_has_left:
                await self._send(send)
        finally:
            self._under_way.discard(self)
            self._parts.clear()

    async def _make_while_client_waits(self, receive: Receive) -> None:
        making = asyncio.ensure_future(self._make(self))

        async def watch() -> None:
            await receive()  # The body has been read, so the only message left is a disconnect.
            self.client_has_left = True
            making.cancel()

        watching = asyncio.create_task(watch())
        try:
            await making
        except asyncio.CancelledError:
            if not self.client_has_left:
                raise
        finally:
            watching.cancel()

    async def _send(self, send: Send) -> None:
        """A client that does not read its reply within the deadline loses the connection."""
        self.headers["content-length"] = str(self.size_bytes)
        start = {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
        with suppress(TimeoutError):
            async with asyncio.timeout(self._deadline_s):
                await send(start)
                for chunk in self._chunks():
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                await send({"type": "http.response.body"})

    def _chunks(self) -> Iterator[bytes]:
        chunk = bytearray()
        for part in self._parts:
            for start in range(0, len(part), _CHUNK_BYTES):
                chunk += part[start : start + _CHUNK_BYTES]
                if len(chunk) >= _CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
        yield bytes(chunk)
