"""Read each request's body within the limits, before any route sees it."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.memory import release_memory
from app.api.refusals import RefusedError, response_to
from cost_model import InputError
from tilewright.batch import BATCH_PATH
from tilewright.inputs import check_values, parse_json
from tilewright.limits import MAX_BODY_BYTES, MAX_HELD_BODY_BYTES, MAX_JSON_VALUES

_SMALL_BODY_BYTES = 4096
"""A body this small is accepted even when large bodies use all the allowed memory."""
_LARGE_BODY_BYTES = 2**20
"""After a refusal, the traceback keeps the request in a reference cycle.

The garbage collector may not free it for a long time.
"""
_VALUE_BYTES = 64
"""The approximate memory of one parsed JSON value, even if its text is short."""


class CheckedBodies:
    def __init__(self, app: ASGIApp, deadline_s: float) -> None:
        self._app, self._deadline_s = app, deadline_s
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        body, parsed_bytes = bytearray(), 0
        try:
            await self._read(Request(scope, receive), body)
            parsed_bytes = _parsed_bytes(body)
            self._hold(parsed_bytes, body)
            _mark_as_json(MutableHeaders(scope=scope))
            _check(body, is_batch=scope["path"].endswith(BATCH_PATH))
        except (InputError, RefusedError) as error:
            await response_to(error)(scope, receive, send)
        except ClientDisconnect:
            pass
        else:
            await self._app(scope, _replaying(body, receive), send)
        finally:
            self._held_bytes -= len(body) + parsed_bytes
            if len(body) + parsed_bytes > _LARGE_BODY_BYTES:
                asyncio.get_running_loop().call_soon(release_memory)

    async def _read(self, request: Request, body: bytearray) -> None:
        with suppress(KeyError):
            _check_size(int(request.headers["content-length"]))
        try:
            async with asyncio.timeout(self._deadline_s):
                async for chunk in request.stream():
                    body += chunk
                    self._hold(len(chunk), body)
        except TimeoutError:
            problem = f"the body did not arrive within {self._deadline_s:g} s"
            raise RefusedError(503, problem) from None

    def _hold(self, more_bytes: int, body: bytearray) -> None:
        self._held_bytes += more_bytes
        _check_size(len(body))
        if self._held_bytes > MAX_HELD_BODY_BYTES and len(body) > _SMALL_BODY_BYTES:
            raise RefusedError(429, "too many large requests are in progress")


def _parsed_bytes(body: bytearray) -> int:
    """Estimate the memory that parsing adds.

    If a string has one non-ASCII character, all of its characters take more bytes.
    """
    values_bytes = _VALUE_BYTES * min(body.count(b","), MAX_JSON_VALUES)
    is_wide = not body.isascii() or b"\\u" in body
    return values_bytes + 2 * len(body) * is_wide


def _check_size(size_bytes: int) -> None:
    if size_bytes > MAX_BODY_BYTES:
        limit = f"{MAX_BODY_BYTES} B ({MAX_BODY_BYTES // 2**20} MiB)"
        raise RefusedError(413, f"the body has at least {size_bytes} B; the limit is {limit}")


def _mark_as_json(headers: MutableHeaders) -> None:
    """Treat the body as JSON.

    `curl -d` needs no Content-Type header. A browser must send it, because only then does it make a
    CORS preflight request.
    """
    if "origin" in headers and not headers.get("content-type", "").startswith("application/json"):
        raise RefusedError(415, "from a browser, send the header Content-Type: application/json")
    headers["content-type"] = "application/json"


def _check(body: bytearray, *, is_batch: bool) -> None:
    try:
        text = body.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("", f"the body is not UTF-8: byte {error.start} is not valid") from None
    if not text.strip():
        raise InputError("", "the body is empty; send a JSON object")
    document = parse_json(text)
    if not is_batch:  # Each item of a batch is checked, and refused, on its own.
        check_values(document)


def _replaying(body: bytearray, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
