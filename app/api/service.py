"""Assemble the FastAPI application."""

from __future__ import annotations

import importlib
import pkgutil
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from app.api import routes
from app.api.context import Service
from app.problems import message_of
from cost_model.errors import InputError


def create_app() -> FastAPI:
    api = FastAPI(title="Tilewright", version=version("tilewright"))
    api.state.service = Service()
    for found in pkgutil.iter_modules(routes.__path__):
        api.include_router(importlib.import_module(f"{routes.__name__}.{found.name}").router)

    @api.exception_handler(InputError)
    async def refuse(_: Request, error: InputError) -> JSONResponse:
        location = ["body", *error.field.split(".")]
        detail = [{"type": "value_error", "loc": location, "msg": error.message}]
        return JSONResponse({"detail": detail}, status_code=422)

    @api.exception_handler(RequestValidationError)
    async def refuse_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        detail = [
            {"type": entry["type"], "loc": entry["loc"], "msg": message_of(entry)}
            for entry in error.errors()
        ]
        return JSONResponse({"detail": detail}, status_code=422)

    return api
