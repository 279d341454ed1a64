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
    """Plan the calls that move a window of a GM tensor to or from UB or L1, with source text."""
    return await service.answer(answer_plan, request)


@router.post("/trace", response_model=TraceReply)
async def trace(request: TraceRequest, service: CurrentService) -> Response:
    """Show the bytes that one call moves and fills.

    A call that breaks a rule gets status 422, with the name of the rule.
    """
    return await service.answer(trace_copy, request)
