"""The real command, in processes of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import uvicorn

from app.api import server as api_server
from app.api.settings import Settings
from app.client import Client, ServiceError
from benchmarks.servers import serving
from tests.api.clock import PATIENCE_S

ADD = {"op": "add", "shape": [640, 640], "dtype": "float16"}


def test_a_worker_gives_the_bytes_of_any_other_process(api, server):
    matmul = {"op": "matmul", "m": 500, "n": 4096, "k": 1024, "dtype": "float16"}
    for workload in (ADD, matmul, ADD | {"op": "fused", "formula": "a * silu(b) + max(c)"}):
        body = {"chip": "a2", "workload": workload}
        theirs = httpx.post(f"{server.url}/v1/recommend", json=body, timeout=PATIENCE_S)
        assert theirs.status_code == 200
        assert theirs.content == api.post("/v1/recommend", json=body).content


def test_a_refusal_comes_back_from_the_worker(server):
    body = {"chip": "910b2", "workload": ADD, "fixed": {"cores": 49}}
    (fault,) = httpx.post(f"{server.url}/v1/recommend", json=body, timeout=PATIENCE_S).json()[
        "detail"
    ]
    assert (fault["loc"], fault["rule"]) == (["body", "fixed", "cores"], "too-many-cores")


def test_a_shared_service_from_start_to_drain():
    settings = {"TILEWRIGHT_TOKEN": "s3cret", "TILEWRIGHT_LOG_FORMAT": "json"}
    with serving(**settings) as running, Client(running.url, token="s3cret") as client:
        with pytest.raises(ServiceError, match=r"401.*TILEWRIGHT_TOKEN"):
            Client(running.url, token="wrong").chips()
        (worker,) = running.workers()
        worker.kill()
        client.lint("910b2", files=[{"path": "hidden_name.cpp", "text": "int hidden_text;"}])
        assert client.recommend("910b2", ADD).best.copies

        (worker,) = running.workers()
        items = [{"chip": "a2", "workload": ADD | {"shape": [n, 999]}} for n in range(900, 905)]
        idle_s = worker.cpu_times().user
        with ThreadPoolExecutor() as pool:
            batch = pool.submit(client.recommend_batch, items)
            while worker.cpu_times().user < idle_s + 0.02 and not batch.done():
                time.sleep(0.005)
            os.killpg(running.process.pid, signal.SIGTERM)
            assert all(item.recommendation for item in batch.result().items)
        assert running.process.wait(PATIENCE_S) == 0
        assert not worker.is_running()
        log = running.log.read_text()
    lines = [json.loads(line) for line in log.splitlines()]
    assert ("/v1/lint", 200) in [(line.get("path"), line.get("status")) for line in lines]
    assert not [word for word in ("hidden", "s3cret", "Traceback") if word in log]


def test_the_warnings_of_libraries_have_the_format_of_the_log():
    code = (
        "import logging; from app.api.logs import log_to_stderr;"
        "log_to_stderr('debug', as_json=True); library = logging.getLogger('asyncio');"
        "library.info('not shown'); library.warning('Unknown child process pid %d', 7)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert json.loads(done.stderr)["message"] == "Unknown child process pid 7"


@pytest.mark.parametrize(
    ("address", "token", "warns"),
    [("127.0.0.1", None, False), ("0.0.0.0", None, True), ("0.0.0.0", "s3cret", False)],
)
def test_listening_widely_without_a_token_is_warned_of(monkeypatch, caplog, address, token, warns):
    class Unbound(socket.socket):
        def getsockname(self):
            return address, 8000

    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with Unbound() as listener:
        api_server.run_server(listener, Settings(token=token))
    assert ("without a token" in caplog.text) == warns


def test_bad_settings_are_told_at_once(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, expected in [
            (["--port", taken.getsockname()[1]], "choose another --host or --port"),
            (["--cors-origins", "ci.example"], "is not an origin"),
            (["--token", " "], "not empty"),
            (["--chips", tmp_path / "absent"], "--chips"),
        ]:
            status, _, errors = cli("serve", *flags)
            assert (status, expected in errors) == (2, True), errors
