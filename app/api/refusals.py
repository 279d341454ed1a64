"""The refusals of the service. Their bodies all have the same form."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from cost_model import InputError
from cost_model.answers import Fault, faults_in, faults_of
from tilewright.inputs import Refusal

RETRY_AFTER_S = 1

DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": meaning}
    for status, meaning in {
        401: "The service needs a token, and the request does not have it.",
        413: "The body is too large.",
        415: "A browser sent a body that is not marked `application/json`.",
        422: "The request is not valid. `detail` names each field that is wrong.",
        429: "The queue is full. Try again after `Retry-After` seconds.",
        503: "The deadline passed, or a worker process ended. Try again after `Retry-After` "
        "seconds.",
    }.items()
}


class RefusedError(HTTPException):
    """A refusal that is not about any one field."""

    def __init__(self, status: int, message: str) -> None:
        headers = {"Retry-After": str(RETRY_AFTER_S)} if status in (429, 503) else None
        super().__init__(
            status, message, {"WWW-Authenticate": "Bearer"} if status == 401 else headers
        )


def response_to(error: HTTPException | InputError) -> Response:
    if isinstance(error, InputError):
        return _response(422, (fault.within("body") for fault in faults_of(error)))
    kind = {413: "too_large", 422: "value_error"}.get(error.status_code)
    kind = kind or re.sub(r"\W", "_", HTTPStatus(error.status_code).phrase.lower())
    return _response(error.status_code, [Fault(type=kind, loc=(), msg=error.detail)], error.headers)


def add_handlers(api: FastAPI) -> None:
    @api.exception_handler(InputError)
    @api.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException | InputError) -> Response:
        return response_to(error)

    @api.exception_handler(RequestValidationError)
    async def refuse_fields(request: Request, error: RequestValidationError) -> Response:
        body = request.scope["route"].body_field
        keys = getattr(body and body.field_info.annotation, "model_fields", ())
        return _response(422, faults_in(error.errors(), keys))


def _response(
    status: int, faults: Iterable[Fault], headers: Mapping[str, str] | None = None
) -> Response:
    body = Refusal(detail=tuple(faults)).model_dump_json()
    return Response(body, status, headers, media_type="application/json")
