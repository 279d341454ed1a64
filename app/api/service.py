"""Assemble the FastAPI application."""

from __future__ import annotations

import importlib
import pkgutil
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.middleware.cors import CORSMiddleware

from app.api import refusals, routes
from app.api.access import TokenRequired
from app.api.bodies import CheckedBodies
from app.api.context import Service
from app.api.logs import RequestLog
from app.api.settings import Settings
from cost_model.schema import Model

_API_PREFIX = "/v1/"
_FILE_THREADS = 1
"""For the web page's files. anyio allows 40, and each reserves about 70 MB of address space."""
_DESCRIPTION = (
    "Tilings, copy parameters, lint and kernels for Huawei Ascend NPUs. "
    "The service is stateless, and the same request always gives the same bytes."
)


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Return the OpenAPI document with the token added.

        FastAPI does not know about the token, because middleware checks it.
        """
        document = super().openapi()
        scheme = {
            "type": "http",
            "scheme": "bearer",
            "description": "It is needed only if the service was started with a token.",
        }
        document["components"]["securitySchemes"] = {"token": scheme}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                if path.startswith(_API_PREFIX):
                    operation["security"] = [{}, {"token": []}]
        return document


def routers() -> list[APIRouter]:
    """Return the router of each module in `routes`."""
    names = (found.name for found in pkgutil.iter_modules(routes.__path__))
    return [importlib.import_module(f"{routes.__name__}.{name}").router for name in names]


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    service = Service(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _FILE_THREADS
        await service.start()
        yield

    api = _Api(
        title="Tilewright",
        version=version("tilewright"),
        description=_DESCRIPTION,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's own pages load from a CDN; `routes.web` serves ones that work offline.
        docs_url=None,
        redoc_url=None,
    )
    api.state.service = service
    for router in routers():
        paths = (route.path for route in router.routes if isinstance(route, APIRoute))
        can_refuse = any(path.startswith(_API_PREFIX) for path in paths)
        api.include_router(router, responses=refusals.DOCUMENTED if can_refuse else None)
    _build_validators(Model)
    # FastAPI hides this warning only for a validator that is built when its route is declared.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    refusals.add_handlers(api)
    _add_middleware(api, settings)
    return api


def _build_validators(base: type[Model]) -> None:
    """Build the validators now, so that no request waits for one, and two threads never build the
    same one.
    """
    for model in base.__subclasses__():
        model.model_rebuild(raise_errors=False)
        _build_validators(model)


def _add_middleware(api: FastAPI, settings: Settings) -> None:
    """Add the middleware, from the innermost to the outermost."""
    api.add_middleware(CheckedBodies, deadline_s=settings.deadline_s)
    if settings.token:
        api.add_middleware(TokenRequired, token=settings.token)
    api.add_middleware(RequestLog)
    if settings.cors_origins:
        api.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After"],
        )
