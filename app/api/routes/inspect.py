"""Evaluate an operator's kernel for cases that have `host`."""

from fastapi import APIRouter, Response

from app.answers import answer_inspect
from app.api.context import CurrentService
from tilewright.inspection import Inspection, InspectRequest

router = APIRouter(prefix="/v1", tags=["lint"])


@router.post("/inspect", response_model=Inspection)
async def inspect(request: InspectRequest, service: CurrentService) -> Response:
    """What the kernel does in each case. Nothing is compiled or run. Findings have status 200."""
    return await service.answer(answer_inspect, request)
