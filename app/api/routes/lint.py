"""Check a tiling, tiling files or kernel source."""

from fastapi import APIRouter, Response

from app.answers import answer_lint
from app.api.context import CurrentService
from tilewright.linter import LintReport, LintRequest

router = APIRouter(prefix="/v1", tags=["lint"])


@router.post("/lint", response_model=LintReport)
async def lint(request: LintRequest, service: CurrentService) -> Response:
    """Find code that will not run, gives wrong data or is slow.

    The status is 200 even if there are findings.
    """
    return await service.answer(answer_lint, request)
