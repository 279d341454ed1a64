"""A typed client of the service.

with Client("http://127.0.0.1:8000") as client:
    client.recommend("910b2", {"op": "add", "shape": [8192, 8192], "dtype": "float16"})
"""

from __future__ import annotations

import json
import os
import random
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Self, TypeVar

import httpx
from pydantic import BaseModel

from app.tokens import read_token
from cost_model import Estimate, InputError, Recommendation, TilingError
from cost_model.answers import ChipList, summary_of
from cost_model.copies import PlanReply, TraceReply
from tilewright.batch import BATCH_PATH, REPLY_FULL, BatchItem, BatchReply
from tilewright.emitter import KernelProject
from tilewright.inputs import Refusal
from tilewright.inspection import Inspection
from tilewright.linter import LintReport

__all__ = ["Client", "ServiceError"]

ReplyT = TypeVar("ReplyT", bound=BaseModel)
Body = Mapping[str, Any] | BaseModel

_WORTH_RETRYING = (429, 502, 503, 504)
_DROPPED = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)
"""These errors mean that a replica has stopped.

No request changes any state, so it is safe to send it again.
"""
_FIRST_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 8
_CONNECT_S = 10


class ServiceError(OSError):
    """The service could not be reached, or did not answer as it should."""


class Client:
    """A client of the service. A refused request raises `InputError`, as in the Python API.

    `token` defaults to the variable TILEWRIGHT_TOKEN. If the service is busy, the request is sent
    again up to `retries` times, with increasing pauses, until `timeout_s` has passed.
    """

    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        timeout_s: float = 300,
        retries: int = 8,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._timeout_s, self._retries = timeout_s, retries
        headers = {"Content-Type": "application/json"}
        if token := read_token(token or os.environ.get("TILEWRIGHT_TOKEN") or None):
            headers["Authorization"] = f"Bearer {token}"
        try:
            self._http = httpx.Client(
                base_url=url.strip() if "://" in url else f"http://{url.strip()}",
                headers=headers,
                timeout=httpx.Timeout(timeout_s, connect=min(timeout_s, _CONNECT_S)),
                transport=transport,
            )
        except httpx.InvalidURL as error:
            raise InputError("server", f"{url!r} is not a URL: {error}") from None
        self._name = str(self._http.base_url.copy_with(userinfo=b"")).removesuffix("/")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def is_healthy(self) -> bool:
        try:
            return self._http.get("/healthz").status_code == 200
        except httpx.HTTPError:
            return False

    def chips(self) -> ChipList:
        return self._read(self._ask("GET", "/v1/chips", None), ChipList)

    def recommend(self, chip: str, workload: Body, *, fixed: Body | None = None) -> Recommendation:
        body = {"chip": chip, "workload": workload, "fixed": fixed}
        return self.post("/v1/recommend", body, Recommendation)

    def recommend_batch(self, items: Iterable[Body]) -> BatchReply:
        """Recommend a tiling for each `{chip, workload, fixed?}`. A refused item gets `detail`."""
        asked = list(items)
        answers = self.post(BATCH_PATH, {"items": asked}, BatchReply).items
        if left := [item for item, answer in zip(asked, answers, strict=True) if _is_left(answer)]:
            answers = answers[: -len(left)] + self.recommend_batch(left).items
        return BatchReply(items=answers)

    def estimate(self, chip: str, workload: Body, tiling: Body) -> Estimate:
        body = {"chip": chip, "workload": workload, "tiling": tiling}
        return self.post("/v1/estimate", body, Estimate)

    def plan_copy(self, chip: str, **keys: Any) -> PlanReply:
        """`plan_copy("910b2", dtype="half", src="gm", dst="ub", shape=[64, 59])`"""
        return self.post("/v1/copies/plan", {"chip": chip, **keys}, PlanReply)

    def trace_copy(self, chip: str, **keys: Any) -> TraceReply:
        """`trace_copy("910b2", api="DataCopyPad", dtype="half", src="gm", dst="ub", params=...)`"""
        return self.post("/v1/copies/trace", {"chip": chip, **keys}, TraceReply)

    def lint(self, chip: str | None = None, **keys: Any) -> LintReport:
        """`lint("910b2", workload=..., tiling=...)` or `lint("910b2", files=..., values=...)`"""
        return self.post("/v1/lint", {"chip": chip, **keys}, LintReport)

    def inspect(self, chip: str, **keys: Any) -> Inspection:
        """`inspect("910b2", files=..., cases=...)`, where each case has `host`."""
        return self.post("/v1/inspect", {"chip": chip, **keys}, Inspection)

    def kernel(self, chip: str, workload: Body, tiling: Body | None = None) -> KernelProject:
        body = {"chip": chip, "workload": workload, "tiling": tiling}
        return self.post("/v1/kernel", body, KernelProject)

    def post(self, path: str, request: Body, reply: type[ReplyT]) -> ReplyT:
        """Call any route, and parse its reply as the given model."""
        return self._read(self._ask("POST", path, json.dumps(request, default=_plain)), reply)

    def _ask(self, method: str, path: str, body: str | None) -> httpx.Response:
        give_up_s = time.monotonic() + self._timeout_s
        send = partial(self._http.request, method, path, content=body)
        try:
            for attempt in range(self._retries):
                response = None
                with suppress(*_DROPPED):
                    response = send()
                pause_s = _pause_s(attempt, response)
                in_time = time.monotonic() + pause_s < give_up_s
                if response and not (response.status_code in _WORTH_RETRYING and in_time):
                    return response
                time.sleep(pause_s)
            return send()
        except httpx.HTTPError as error:
            raise ServiceError(self._unreachable(error)) from error

    def _unreachable(self, error: httpx.HTTPError) -> str:
        if isinstance(error, httpx.ReadTimeout):
            return f"{self._name} did not answer within {self._timeout_s:g} s"
        return f"cannot reach {self._name} ({error}); start it with `tilewright serve`"

    def _read(self, response: httpx.Response, reply: type[ReplyT]) -> ReplyT:
        status = response.status_code
        try:
            # A later service may add fields.
            if status == 200:
                return reply.model_validate_json(response.content, extra="ignore")
            faults = Refusal.model_validate_json(response.content, extra="ignore").detail
            first = faults[0]
        except (ValueError, IndexError):
            problem = f"answered {status}, which is not a reply of Tilewright; check the address"
            raise ServiceError(f"{self._name} {problem}") from None
        if status in (413, 422):
            field, message = summary_of(faults)
            raise (
                TilingError(field, message, first.rule)
                if first.rule
                else InputError(field, message)
            )
        hint = "; set TILEWRIGHT_TOKEN" if status == 401 else ""
        raise ServiceError(f"{self._name} answered {status}: {first}{hint}")


def _is_left(answer: BatchItem) -> bool:
    """Whether the item was not answered because the reply was already full."""
    return any(fault.type == REPLY_FULL for fault in answer.detail or ())


def _plain(value: object) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_unset=True)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def _pause_s(attempt: int, response: httpx.Response | None) -> float:
    """Return the pause before a retry.

    It is at least what the service asks for, and is randomised so that clients do not all retry at
    the same time.
    """
    asked = response.headers.get("Retry-After", "") if response else ""
    growing_s = min(_FIRST_PAUSE_S * 2.0**attempt, _LONGEST_PAUSE_S)
    return max(growing_s, int(asked) if asked.isdecimal() else 0) * random.uniform(1, 1.5)
