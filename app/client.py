"""A typed client of the service.

with Client("http://127.0.0.1:8000") as client:
    client.recommend("910b2", {"op": "add", "shape": [8192, 8192], "dtype": "float16"})
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self, TypeVar

import httpx
from pydantic import BaseModel

from app.problems import describe_detail
from cost_model import Estimate, InputError, Recommendation
from cost_model.requests import ChipList, EstimateRequest, RecommendRequest

__all__ = ["Client", "ServiceError"]

ReplyT = TypeVar("ReplyT", bound=BaseModel)
Json = Mapping[str, Any]


class ServiceError(OSError):
    """The service could not be reached, or did not answer as it should."""


class Client:
    """A request that the service refuses raises `InputError`, as the library does."""

    def __init__(self, url: str, *, timeout_s: float = 120) -> None:
        self._url = url if "://" in url else f"http://{url}"
        try:
            self._http = httpx.Client(base_url=self._url, timeout=timeout_s)
        except httpx.InvalidURL as error:
            raise InputError("server", f"{url!r} is no URL: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def recommend(self, chip: str, workload: Json, *, fixed: Json | None = None) -> Recommendation:
        body = {"chip": chip, "workload": workload, "fixed": fixed}
        return self.post("/v1/recommend", RecommendRequest.model_validate(body), Recommendation)

    def estimate(self, chip: str, workload: Json, tiling: Json) -> Estimate:
        body = {"chip": chip, "workload": workload, "tiling": tiling}
        return self.post("/v1/estimate", EstimateRequest.model_validate(body), Estimate)

    def chips(self) -> ChipList:
        return self._send("GET", "/v1/chips", None, ChipList)

    def post(self, path: str, request: BaseModel, reply: type[ReplyT]) -> ReplyT:
        return self._send("POST", path, request.model_dump(mode="json", exclude_unset=True), reply)

    def _send(self, method: str, path: str, body: Json | None, reply: type[ReplyT]) -> ReplyT:
        try:
            response = self._http.request(method, path, json=body)
        except httpx.HTTPError as error:
            raise ServiceError(
                f"cannot reach {self._url} ({error}); start it with `tilewright serve`"
            ) from error
        if response.status_code in (413, 422):
            field, _, message = describe_detail(response.json()["detail"][0]).partition(": ")
            raise InputError(field, message)
        if response.status_code != 200:
            raise ServiceError(f"{response.url} answered {response.status_code}")
        # A later service may add fields.
        return reply.model_validate_json(response.content, extra="ignore")
