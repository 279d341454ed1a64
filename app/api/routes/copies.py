"""Plan a copy, or trace a given call."""

from __future__ import annotations

from fastapi import APIRouter, Response

from app.answers import answer_plan
from app.api.context import CurrentService
from cost_model.copies import (
    PlanReply,
    PlanRequest,
    TraceReply,
    TraceRequest,
    trace_copy,
)

router = APIRouter(prefix="/v1/copies", tags=["copies"])


@router.post("/plan", response_model=PlanReply)
async def plan(request: PlanRequest, service: CurrentService) -> Response:
    """The calls that move a window of a GM tensor to or from UB or L1, and their source text."""
    return await service.answer(answer_plan, request)


@router.post("/trace", response_model=TraceReply)
async def trace(request: TraceRequest, service: CurrentService) -> Response:
    """The bytes that one call moves and fills. A call that breaks a rule gets 422 with its name."""
    return await service.answer(trace_copy, request)
