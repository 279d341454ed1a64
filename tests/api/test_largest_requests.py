"""The real service under a cap of memory. The slower requests are in `benchmarks.memory`."""

import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from starlette.routing import compile_path

from app.api.service import routers
from benchmarks.largest_requests import CASES
from benchmarks.load import KERNEL, MIX, make
from benchmarks.memory import CAP_BYTES
from benchmarks.servers import serving
from tilewright.limits import MAX_BATCH_ITEMS, MAX_REPLY_BYTES
from tilewright.reader.limits import MAX_FILE_CHARACTERS


@pytest.fixture(scope="module")
def capped():
    if sys.platform != "linux":
        pytest.skip("the cap needs Linux")
    with (
        serving(cap_bytes=CAP_BYTES) as server,
        httpx.Client(base_url=server.url, timeout=None, trust_env=False) as client,
    ):
        yield client


def test_the_benchmark_has_a_request_for_every_route():
    paths = [route.path for router in routers() for route in router.routes]
    assert "/web/trial" in paths
    for path in paths:
        pattern, _, _ = compile_path(path)
        assert any(pattern.match(case.path) for case in CASES.values()), path


def test_the_load_benchmark_has_every_route_that_takes_a_body():
    routes = [route for router in routers() for route in router.routes]
    posts = {route.path for route in routes if "POST" in route.methods}
    assert posts <= {make(kind, 1).path for kind in MIX}


@pytest.mark.slow
def test_the_largest_batch_of_the_largest_cats_is_answered_until_the_reply_is_full(capped):
    case = CASES["batch: equal cats"]
    reply = capped.post(case.path, json=case.body())
    assert reply.status_code == 200
    item_bytes = len(capped.post("/v1/recommend", json=case.body()["items"][0]).content)
    answered = MAX_REPLY_BYTES // item_bytes + 1
    assert reply.content.count(b'{"recommendation":') == answered
    assert reply.content.count(b'"reply_full"') == MAX_BATCH_ITEMS - answered


def test_a_source_file_is_checked_up_to_the_size_limit(capped):
    def lint(characters):
        files = [{"path": "k.cpp", "text": f"{KERNEL}//".ljust(characters, "a")}]
        body = {"chip": "910b2", "files": files, "values": {"n": 1000}}
        return capped.post("/v1/lint", json=body).json()

    findings = lint(MAX_FILE_CHARACTERS)["findings"]
    assert [f["rule"] for f in findings if f["severity"] == "error"] == ["copy-size-unaligned"]
    (fault,) = lint(MAX_FILE_CHARACTERS + 1)["detail"]
    assert fault["msg"] == "has 4000001 characters; the limit is 4000000"


def test_many_clients_get_the_largest_file_of_the_web_page(capped):
    case = CASES["get: largest asset, 64 clients"]
    with ThreadPoolExecutor(case.clients) as pool:
        statuses = pool.map(lambda _: capped.get(case.path).status_code, range(case.clients))
        assert set(statuses) == {200}
