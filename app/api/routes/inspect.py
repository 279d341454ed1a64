"""Evaluate an operator's kernel for cases that have `host`."""

from fastapi import APIRouter, Response

from app.answers import answer_inspect
from app.api.context import CurrentService
from tilewright.inspection import Inspection, InspectRequest

router = APIRouter(prefix="/v1", tags=["lint"])


@router.post("/inspect", response_model=Inspection)
async def inspect(request: InspectRequest, service: CurrentService) -> Response:
    """Evaluate the kernel for each case.

    Nothing is compiled or run. The status is 200 even if there are findings.
    """
    return await service.answer(answer_inspect, request)
