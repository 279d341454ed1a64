"""Generated kernels."""

from __future__ import annotations

from fastapi import APIRouter, Response

from app.answers import answer_kernel
from app.api.context import CurrentService
from tilewright.emitter import KernelProject, KernelRequest

router = APIRouter(prefix="/v1", tags=["kernels"])


@router.post("/kernel", response_model=KernelProject)
async def kernel(request: KernelRequest, service: CurrentService) -> Response:
    """Generate the Ascend C kernel for a tiling, with a host program, a CMake file and test
    scripts.
    """
    return await service.answer(answer_kernel, request)
