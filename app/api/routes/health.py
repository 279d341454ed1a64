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
    """Answered at once, however busy the workers are. It needs no token."""
    return Health(status="ok")
