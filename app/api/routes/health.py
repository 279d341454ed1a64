"""The health check."""

from __future__ import annotations

from typing import Literal

from fastapi import APIRouter

from cost_model.schema import Model

router = APIRouter(tags=["service"])


class Health(Model):
    status: Literal["ok"]


@router.get("/healthz")
async def health() -> Health:
    """Check that the service is running.

    It replies even if all workers are busy, and needs no token.
    """
    return Health(status="ok")
