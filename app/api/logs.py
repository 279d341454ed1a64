"""One log line per request. Bodies, queries, headers and error messages are never logged."""

from __future__ import annotations

import json
import logging
import time
from typing import Any
from urllib.parse import quote

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.jobs import OUT_OF_MEMORY, where_it_failed
from app.api.refusals import RefusedError, response_to

log = logging.getLogger("tilewright")
OUR_FAULT = (
    "this is a bug in Tilewright, not an error in the request; the service's log has the details"
)


class RequestLog:
    """Log each request.

    It also replies after a bug in Tilewright, because the server would log the error's message.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started_s, status = time.perf_counter(), 0

        async def watch(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, watch)
        except Exception as error:
            log.error("%s", where_it_failed(error))
            if not status:
                await response_to(_refusal_for(error))(scope, receive, watch)
        fields = {
            "client": (scope.get("client") or ["-"])[0],
            "method": scope["method"],
            "path": quote(scope["path"][:200], errors="backslashreplace"),
            "status": status,
            "duration_ms": round(1000 * (time.perf_counter() - started_s), 1),
        }
        level = logging.DEBUG if scope["path"] == "/healthz" else logging.INFO
        log.log(level, "%(client)s %(method)s %(path)s %(status)s %(duration_ms)s ms", fields)


def _refusal_for(error: Exception) -> RefusedError:
    if isinstance(error, MemoryError):
        return RefusedError(422, OUT_OF_MEMORY)
    return RefusedError(500, OUR_FAULT)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {"time": self.formatTime(record), "level": record.levelname.lower()}
        fields = record.args if isinstance(record.args, dict) else {}
        return json.dumps(line | {"message": super().format(record)} | fields)


def log_to_stderr(level: str, *, as_json: bool) -> None:
    """`level` is for our logger and uvicorn's. Other libraries log only warnings and errors."""
    handler = logging.StreamHandler()
    text = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(JsonFormatter() if as_json else text)
    for logger in (log, logging.getLogger("uvicorn")):
        logger.handlers = [handler]
        logger.setLevel(level.upper())
    logging.lastResort = handler  # asyncio warns through this when a worker was killed.
