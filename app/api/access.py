"""The optional bearer token. The pages, the health check and the OpenAPI document need none."""

from __future__ import annotations

import secrets

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.refusals import RefusedError, response_to

_OPEN_PATHS = ("/", "/docs", "/healthz", "/openapi.json", "/favicon.ico")
_OPEN_FOLDER = "/assets/"


class TokenRequired:
    """Runs before the body is read, so that a request without the token uses no memory."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or _is_open(scope) or self._has_token(Headers(scope=scope)):
            await self._app(scope, receive, send)
            return
        problem = "this service needs its token: send `Authorization: Bearer TOKEN`"
        await response_to(RefusedError(401, problem))(scope, receive, send)

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        matches = secrets.compare_digest(token.strip().encode(), self._token)
        return scheme.lower() == "bearer" and matches


def _is_open(scope: Scope) -> bool:
    is_page = scope["path"] in _OPEN_PATHS or scope["path"].startswith(_OPEN_FOLDER)
    return is_page and scope["method"] in ("GET", "HEAD")
