"""The queue, the deadline and the cache, with jobs that wait until the test lets them go."""

import asyncio
import logging
import os
import threading
import time
from contextlib import asynccontextmanager
from functools import partial

import httpx
import psutil
import pytest

from app.api import bodies, lanes
from app.api.routes import model
from app.api.service import create_app
from app.api.settings import Settings
from cost_model.schema import Model
from tests.api.clock import PATIENCE_S, let_pass, settle
from tilewright.limits import DEFAULT_QUEUE

pytestmark = pytest.mark.anyio
ADD = {"op": "add", "shape": [64, 64], "dtype": "float16"}
ESTIMATE = {"chip": "910b2", "workload": ADD, "tiling": {"tile": [1, 64], "cores": 2}}


class Echo(Model):
    text: str


class Searches:
    def __init__(self):
        self.go, self.begun = threading.Event(), []

    def run(self, request, _):
        self.begun.append(request.chip)
        assert self.go.wait(PATIENCE_S)
        if request.chip.startswith("secret"):
            raise KeyError(request.chip)
        return Echo(text=request.chip.ljust(400_000 if request.chip.startswith("large") else 0))


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def searches(monkeypatch):
    held = Searches()
    monkeypatch.setattr(model, "answer_recommend", held.run)
    yield held
    held.go.set()


@asynccontextmanager
async def service(**settings):
    transport = httpx.ASGITransport(create_app(Settings(**settings)))
    async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
        yield client


def search(client, name, **keys):
    body = {"chip": name, "workload": ADD | keys}
    return asyncio.ensure_future(client.post("/v1/recommend", json=body))


async def test_a_full_queue_refuses_politely_and_blocks_no_cheap_route(searches):
    assert DEFAULT_QUEUE >= 64
    async with service() as client:
        asked = [search(client, str(number)) for number in range(1 + DEFAULT_QUEUE + 1)]
        (refused,), waiting = await asyncio.wait(asked, return_when=asyncio.FIRST_COMPLETED)
        assert (refused.result().status_code, refused.result().headers["Retry-After"]) == (429, "1")
        plan = {"chip": "a2", "dtype": "half", "src": "gm", "dst": "ub", "shape": [8, 59]}
        assert (await client.get("/healthz")).status_code == 200
        assert (await client.get("/v1/chips")).status_code == 200
        assert (await client.post("/v1/estimate", json=ESTIMATE)).status_code == 200
        assert (await client.post("/v1/copies/plan", json=plan)).status_code == 200
        searches.go.set()
        assert {reply.status_code for reply in await asyncio.gather(*waiting)} == {200}
        assert (await search(client, "room again")).status_code == 200


async def test_past_the_deadline_the_whole_search_is_kept_for_the_retry(searches):
    async with service(deadline_s=300) as client:
        asked = [search(client, "running"), search(client, "queued")]
        await let_pass(301)
        for late in await asyncio.gather(*asked):
            assert (late.status_code, late.headers["Retry-After"]) == (503, "1")
            assert "deadline of 300 s" in late.text
        searches.go.set()
        assert (await search(client, "running")).json() == {"text": "running"}
        assert searches.begun == ["running"]


async def test_a_worker_that_is_stuck_is_killed():
    lane = lanes.Lane(1, queue=0, deadline_s=PATIENCE_S, in_processes=True)
    worker = await lane.run(os.getpid)
    stuck = asyncio.create_task(lane.run(partial(time.sleep, PATIENCE_S)))
    await let_pass(PATIENCE_S + lanes._WORKER_START_S + 1)
    with pytest.raises(TimeoutError):
        await stuck
    assert not psutil.pid_exists(worker)


async def test_equal_requests_share_one_search(searches):
    async with service() as client:
        asked = [search(client, "a"), search(client, "a", dtype="FP16", shape="64x64")]
        await settle()
        searches.go.set()
        await asyncio.gather(*asked)
        await search(client, "a")
        assert searches.begun == ["a"]
        await search(
            client, "a", cache="cold"
        )  # The default, but the reply says if it was assumed.
        assert searches.begun == ["a", "a"]


async def test_the_cache_is_bounded_in_bytes(searches):
    searches.go.set()
    async with service(cache_mib=1) as client:
        for name in ("large 1", "large 2", "large 3", "large 3", "large 1"):
            await search(client, name)
    assert searches.begun == ["large 1", "large 2", "large 3", "large 1"]


async def test_large_bodies_are_bounded_together(searches, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_HELD_BODY_BYTES", 10_000)
    body = b'{"chip": "a", "workload": {"op": "add", "shape": 1, "dtype": "half"}}'.ljust(6000)
    async with service() as client:
        asked = [asyncio.ensure_future(client.post("/v1/recommend", content=body)) for _ in "12"]
        (refused,), (held,) = await asyncio.wait(asked, return_when=asyncio.FIRST_COMPLETED)
        assert refused.result().status_code == 429
        assert (await client.post("/v1/estimate", json=ESTIMATE)).status_code == 200
        searches.go.set()
        await held
        assert (await client.post("/v1/recommend", content=body)).status_code == 200


async def test_an_endless_body_is_refused_while_it_streams():
    sent_mib = 0

    async def endless():
        nonlocal sent_mib
        while True:
            sent_mib += 1
            yield b" " * 2**20

    async with service() as client:
        reply = await client.post("/v1/lint", content=endless())
        assert (reply.status_code, sent_mib) == (413, 17)
        assert "16 MiB" in reply.json()["detail"][0]["msg"]
        announced = {"Content-Length": str(2**40)}
        reply = await client.post("/v1/lint", content=endless(), headers=announced)
        assert (reply.status_code, sent_mib) == (413, 17)


async def test_a_fault_of_our_own_is_logged_without_the_request(searches, caplog):
    searches.go.set()
    caplog.set_level(logging.INFO, "tilewright")
    async with service() as client:
        reply = await search(client, "secret kernel")
    assert reply.status_code == 500
    assert "KeyError at" in caplog.text
    assert "POST /v1/recommend 500" in caplog.text
    assert "secret kernel" not in caplog.text + reply.text
