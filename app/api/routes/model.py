"""Recommendations, estimates and chips."""

from __future__ import annotations

from fastapi import APIRouter, Response

from app.answers import answer_estimate, answer_recommend
from app.api.context import CurrentService
from cost_model import Estimate, Recommendation
from cost_model.answers import (
    ChipList,
    EstimateRequest,
    RecommendRequest,
)
from tilewright.batch import BatchReply, BatchRequest

router = APIRouter(prefix="/v1", tags=["tilings"])


@router.post("/recommend", response_model=Recommendation)
async def recommend(request: RecommendRequest, service: CurrentService) -> Response:
    """Find the best tiling for a workload, with its copies, some alternatives and the rule of
    thumb.
    """
    return await service.answer(answer_recommend, request)


@router.post("/recommend/batch", response_model=BatchReply)
async def recommend_batch(request: BatchRequest, service: CurrentService) -> Response:
    """Recommend a tiling for each item. If one item is refused, the others are still answered."""
    return await service.answer_batch(request.items)


@router.post("/estimate", response_model=Estimate)
async def estimate(request: EstimateRequest, service: CurrentService) -> Response:
    """Predict the time of one tiling, what each effect costs, and its use of memory."""
    return await service.answer(answer_estimate, request)


@router.get("/chips", response_model=ChipList)
async def chips(service: CurrentService) -> Response:
    """List the chips that this service knows, with the source of each constant."""
    return Response(service.chip_list, media_type="application/json")
