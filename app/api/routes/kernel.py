"""Generated kernels."""

from __future__ import annotations

from fastapi import APIRouter, Response

from app.answers import answer_kernel
from app.api.context import CurrentService
from tilewright.emitter import KernelProject, KernelRequest

router = APIRouter(prefix="/v1", tags=["kernels"])


@router.post("/kernel", response_model=KernelProject)
async def kernel(request: KernelRequest, service: CurrentService) -> Response:
    """The Ascend C kernel that the model priced, with a host program, CMake file and checks."""
    return await service.answer(answer_kernel, request)
