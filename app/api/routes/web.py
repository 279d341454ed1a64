"""The web page and the API's reference page. Neither loads anything from another host.

The routes under `/web` serve the page alone. They are not in the schema, and may change with it.
"""

from __future__ import annotations

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

from app.api.context import CurrentService
from app.web.cases import CasesText, answer_cases
from app.web.form import Form, describe_form
from app.web.trial import answer_trial
from cost_model.answers import EstimateRequest

router = APIRouter(include_in_schema=False)

_FILES = StaticFiles(packages=[("app.web", "static"), ("fastapi_offline", "static")])
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # The browser must check each time, so that an upgrade never mixes old and new modules.
    "Cache-Control": "no-cache",
}


@router.get("/")
async def page(request: Request) -> Response:
    return await asset("index.html", request)


@router.get("/docs")
async def docs(request: Request) -> Response:
    return await asset("docs.html", request)


@router.get("/assets/{path:path}")
async def asset(path: str, request: Request) -> Response:
    response = await _FILES.get_response(path, request.scope)
    response.headers.update(_HEADERS)
    return response


@router.get("/web/form")
async def form() -> Form:
    return describe_form()


@router.post("/web/cases")
async def cases(request: CasesText, service: CurrentService) -> Response:
    return await service.answer(answer_cases, request)


@router.post("/web/trial")
async def trial(request: EstimateRequest, service: CurrentService) -> Response:
    return await service.answer(answer_trial, request)
