"""Replies are bounded in size and in sum, and work stops when its client has left."""

import asyncio
import json
import os
import threading
import time
from functools import partial
from types import SimpleNamespace

import httpx
import psutil
import pytest
from fastapi.testclient import TestClient

from app.api import bodies, context, jobs, lanes, replies, runs
from app.api.routes import model
from app.api.service import create_app
from app.api.settings import Settings
from app.client import Client
from benchmarks.largest_requests import CASES
from cost_model import InputError, recommend
from cost_model.answers import recommendation
from cost_model.schema import Model
from tests.api.clock import PATIENCE_S, let_pass, settle
from tilewright import lint_api
from tilewright.linter.tiling_files import file

pytestmark = pytest.mark.anyio
BATCH = "/v1/recommend/batch"
ADD = {"op": "add", "shape": [64, 64], "dtype": "float16"}


class Echo(Model):
    text: str


class Searches:
    """Each waits for `go`, and answers with 100 KB."""

    def __init__(self):
        self.go, self.begun = threading.Event(), []

    def run(self, request, _):
        self.begun.append(request.chip)
        assert self.go.wait(PATIENCE_S)
        if request.chip == "huge":
            raise MemoryError
        return Echo(text=request.chip.ljust(100_000))

    async def until_begun(self):
        while not self.begun:
            await asyncio.sleep(0.01)


class Connection:
    """One request to the application, from a client that can leave or stop reading."""

    def __init__(self, app, path, body, *, reads=True):
        self.sent, self._reads, self._messages = [], reads, asyncio.Queue()
        self._messages.put_nowait({"type": "http.request", "body": json.dumps(body).encode()})
        scope = {"type": "http", "method": "POST", "path": path, "headers": [], "query_string": b""}
        self.task = asyncio.create_task(app(scope, self._messages.get, self._send))

    async def _send(self, message):
        self.sent.append(message)
        if not self._reads:
            await asyncio.Event().wait()

    async def leave(self):
        self._messages.put_nowait({"type": "http.disconnect"})
        await self.task

    async def status(self):
        await self.task
        return self.sent[0]["status"]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def searches(monkeypatch):
    held = Searches()
    monkeypatch.setattr(model, "answer_recommend", held.run)
    monkeypatch.setattr(context, "answer_recommend", held.run)
    yield held
    held.go.set()


def search(name):
    return {"chip": name, "workload": ADD}


def batch(names):
    return {"items": list(map(search, names))}


async def test_a_batch_stops_when_its_client_leaves(searches):
    app = create_app()
    gone = Connection(app, BATCH, batch("abcdefgh"))
    await searches.until_begun()
    await gone.leave()
    searches.go.set()
    assert await Connection(app, "/v1/recommend", search("next")).status() == 200
    assert (searches.begun, gone.sent) == (["a", "next"], [])


def test_the_real_server_notices_a_closed_connection(server):
    items = [search("910b2") | {"workload": ADD | {"shape": [n + 1, 999]}} for n in range(1000)]
    with pytest.raises(httpx.ReadTimeout):
        timeout = httpx.Timeout(PATIENCE_S, read=0.5)
        httpx.post(server.url + BATCH, json={"items": items}, timeout=timeout, trust_env=False)
    give_up_s = time.monotonic() + PATIENCE_S
    while f"POST {BATCH} 0 " not in server.log.read_text():
        assert time.monotonic() < give_up_s
        time.sleep(0.05)


async def test_a_queued_request_is_dropped_unless_an_equal_one_still_waits(searches):
    app = create_app()
    ask = partial(Connection, app, "/v1/recommend")
    first = ask(search("first"))
    await searches.until_begun()
    alone, leaves, stays = ask(search("alone")), ask(search("shared")), ask(search("shared"))
    await settle()
    await alone.leave()
    await leaves.leave()
    searches.go.set()
    assert (await first.status(), await stays.status()) == (200, 200)
    assert searches.begun == ["first", "shared"]


async def test_a_long_job_is_killed_after_its_client_has_left(monkeypatch):
    monkeypatch.setattr(runs, "_UNWANTED_RUN_S", 0)
    lane = lanes.Lane(1, queue=0, deadline_s=PATIENCE_S, in_processes=True)
    worker, client = await lane.run(os.getpid), SimpleNamespace(client_has_left=True)
    asked = asyncio.create_task(
        runs.Runs(0).result(b"", lane, partial(time.sleep, 2 * PATIENCE_S), client)
    )
    await settle()
    asked.cancel()
    async with lane.turn():
        assert not psutil.pid_exists(worker)


@pytest.mark.parametrize("workers", [0, 3])
async def test_a_full_reply_refuses_the_remaining_items(searches, monkeypatch, workers):
    monkeypatch.setattr(context, "MAX_REPLY_BYTES", 250_000)
    monkeypatch.setattr(lanes.Lane, "_run_in_process", lambda _, work: asyncio.to_thread(work))
    searches.go.set()
    transport = httpx.ASGITransport(create_app(Settings(workers=workers)))
    async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
        reply = await client.post(BATCH, json=batch(map(str, range(100))))
    items = reply.json()["items"]
    assert [item["recommendation"]["text"].strip() for item in items[:3]] == ["0", "1", "2"]
    assert [item["detail"][0]["type"] for item in items[3:]] == ["reply_full"] * 97
    assert int(reply.headers["content-length"]) == len(reply.content)
    assert len(searches.begun) < 20


def test_the_client_sends_again_what_a_reply_had_no_room_for(api, monkeypatch):
    def forward(request):
        return httpx.Response(200, content=api.post(BATCH, content=request.content).content)

    items = [search("910b2"), {}, search("910b3")]
    with Client("http://test", transport=httpx.MockTransport(forward)) as client:
        whole = client.recommend_batch(items)
        monkeypatch.setattr(context, "MAX_REPLY_BYTES", 100)
        assert api.post(BATCH, json={"items": items}).text.count("reply_full") == 2
        assert client.recommend_batch(items) == whole


async def test_unread_replies_are_bounded_together_until_the_deadline(searches, monkeypatch):
    monkeypatch.setattr(replies, "MAX_HELD_REPLY_BYTES", 150_000)
    searches.go.set()
    ask = partial(Connection, create_app(Settings(deadline_s=300)), "/v1/recommend", search("a"))
    unread = ask(reads=False)
    while not unread.sent:
        await asyncio.sleep(0.01)
    assert await ask().status() == 429
    await let_pass(301)
    await unread.task
    assert await ask().status() == 200


@pytest.mark.parametrize(
    ("item", "status"),
    [("a" * 40_000, 200), ("a" * 40_000 + "核", 429), ([0] * 2000, 429)],
    ids=["ASCII", "wide", "values"],
)
async def test_a_body_counts_with_what_parsing_adds(monkeypatch, item, status):
    monkeypatch.setattr(bodies, "MAX_HELD_BODY_BYTES", 100_000)
    assert await Connection(create_app(), BATCH, {"items": [item]}).status() == status


def test_lack_of_memory_is_a_refusal(searches, monkeypatch):
    searches.go.set()
    client = TestClient(create_app())
    in_job = client.post("/v1/recommend", json=search("huge"))
    refused, answered = client.post(BATCH, json=batch(["huge", "a"])).json()["items"]
    assert (refused["detail"][0]["msg"], *answered) == (jobs.OUT_OF_MEMORY, "recommendation")
    monkeypatch.setattr(bodies, "parse_json", lambda _: bytes(2**62))
    for reply in (in_job, client.post("/v1/recommend", json=search("a"))):
        assert (reply.status_code, reply.json()["detail"][0]["msg"]) == (422, jobs.OUT_OF_MEMORY)


@pytest.mark.parametrize(
    ("message", "raised"),
    [("error return without exception set", InputError), ("bad argument", jobs.JobError)],
)
def test_only_the_system_error_of_a_failed_allocation_is_a_refusal(message, raised):
    def job(*_):
        raise SystemError(message)

    with pytest.raises(raised):
        jobs.reply_to(job, Echo(text=""), ())


def faulty_files(count, path="a"):
    text = "version: 1\nentries:\n" + "- 1\n" * 200
    return {"files": [{"path": f"{path}{n}.yaml", "text": text} for n in range(count)]}


def test_a_reply_past_its_limit_is_refused(api, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_REPLY_BYTES", 2**20)
    reply = api.post("/v1/lint", json=faulty_files(1, "a" * 60_000))
    assert reply.status_code == 422
    assert "the limit is 1048576 B (1 MiB)" in reply.text


def test_findings_are_bounded(api, monkeypatch):
    monkeypatch.setattr(file, "MAX_PROBLEMS", 10)
    monkeypatch.setattr(lint_api, "MAX_FINDINGS", 25)
    findings = api.post("/v1/lint", json=faulty_files(2)).json()["findings"]
    assert len(findings) == 22
    assert findings[-1]["message"].endswith("not read, because the limit of 10 errors was reached")
    reply = api.post("/v1/lint", json=faulty_files(3))
    assert (reply.status_code, "at most 25" in reply.text) == (422, True)


def test_too_many_ranges_are_refused_before_their_cases_are_built(api):
    body = CASES["lint: tiling file of ranges"].body()
    (finding,) = api.post("/v1/lint", json=body).json()["findings"]
    assert "more cases than the limit of 2000" in finding["message"]


def test_a_recommendation_says_when_it_lists_only_some_copies(monkeypatch):
    monkeypatch.setattr(recommendation, "MAX_LISTED_COPIES", 5)
    reply = recommend("910b2", {"op": "cat", "shapes": [[64]] * 3, "dtype": "half"})
    assert len(reply.best.copies) == 5
    assert "Only the first 5 copies are listed." in reply.assumptions
