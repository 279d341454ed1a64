"""The health check."""

from __future__ import annotations

from typing import Literal

from fastapi import APIRouter

from cost_model.schema import Model

router = APIRouter()


class Health(Model):
    status: Literal["ok"]


@router.get("/healthz")
async def health() -> Health:
    return Health(status="ok")
