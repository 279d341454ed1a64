"""The service under load, on loopback: `python -m benchmarks.load [--requests N]`.

Exits with status 1 if any request fails, if two workers ever answer differently, or if the memory
of a process keeps growing.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import random
import statistics
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.servers import Server, serving
from tilewright.limits import DEFAULT_CACHE_MIB, MAX_BODY_BYTES

ROOT = Path(__file__).parents[1]
RELU = (ROOT / "app/web/static/samples/relu.cpp").read_text("utf-8")
KERNEL = """
extern "C" __global__ __aicore__ void rows(GM_ADDR x, uint32_t n) {
    AscendC::TPipe pipe;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> queue;
    AscendC::GlobalTensor<half> gm;
    gm.SetGlobalBuffer((__gm__ half*)x);
    pipe.InitBuffer(queue, 2, 8192);
    auto local = queue.AllocTensor<half>();
    AscendC::DataCopy(local, gm[AscendC::GetBlockIdx() * n], n);
}
"""
MIX = {
    "estimate": 34,
    "copy plan": 15,
    "trace": 2,
    "repeated search": 20,
    "new search": 2,
    "batch": 1,
    "lint source": 3,
    "lint tiling": 2,
    "kernel": 1,
    "inspect": 2,
    "LLM estimate": 4,
    "LLM search": 1,
    "web cases": 1,
    "web trial": 1,
    "chips": 3,
    "bad input": 8,
}
LAYER = [
    {key: value for key, value in json.loads(line).items() if key != "name"}
    for line in (ROOT / "examples/layers/moe-decode.jsonl").read_text("utf-8").splitlines()
    if not line.startswith("#")
]
MAX_GROWTH_MB = 2 * DEFAULT_CACHE_MIB
"""Of each process, after the first fifth of the requests. It leaves room for the cache to fill."""


class Ask(NamedTuple):
    kind: str
    path: str
    body: bytes | None


class Got(NamedTuple):
    ask: Ask
    status: int
    """0 if the connection failed, or a refusal lacked Retry-After."""
    digest: bytes
    ms: float


HEALTH = Ask("health", "/healthz", None)


def relu_request(rows: int) -> dict[str, Any]:
    """For `/v1/inspect`."""
    tensors = [{"shape": [rows, 4096], "dtype": "float16"}]
    decided = {"tiling_key": 0, "block_dim": 8, "workspace_bytes": 0}
    host = decided | {"tiling_data": {"perCore": 512 * rows, "tile": 8192}}
    case = {"inputs": tensors, "outputs": tensors, "host": host}
    return {"chip": "910b2", "files": [{"path": "relu.cpp", "text": RELU}], "cases": [case]}


def make(kind: str, number: int) -> Ask:
    """Different numbers give different requests, but for the kinds that are meant to repeat."""

    def search(rows: int) -> dict[str, Any]:
        op = ("add", "gelu", "softmax", "copy")[rows % 4]
        return {"chip": "910b2", "workload": {"op": op, "shape": [rows, 3000], "dtype": "half"}}

    tiling = {"tiling": {"tile": [1, 3000], "cores": 48, "buffers": 2}}
    window = {"shape": [64, 4000 + number], "extent": [32, 59], "src": "gm", "dst": "ub"}
    params = {"blockCount": 2, "blockLen": 1 + number % 100, "srcStride": 1, "dstStride": 0}
    call = {"api": "DataCopy(DataCopyParams)", "src": "gm", "dst": "ub", "params": params}
    source = {"files": [{"path": "rows.cpp", "text": KERNEL}], "values": {"n": 1 + number}}
    heads = {"op": "attention", "dtype": "half", "heads": 32, "kv_heads": 8, "head_dim": 128}
    attention = {
        "chip": "910b2",
        "workload": heads | {"q_len": 512, "kv_len": 512 + number},
        "tiling": {"block_q": 128, "block_kv": 256, "cores": 24},
    }
    inspection = relu_request(1 + number % 500)
    path, body = {
        "estimate": ("estimate", search(1000 + number) | tiling),
        "copy plan": ("copies/plan", {"chip": "910b2", "dtype": "half", **window}),
        "trace": ("copies/trace", {"chip": "910b2", "dtype": "half", **call}),
        "repeated search": ("recommend", search(100 + number % 40)),
        "new search": ("recommend", search(1000 + number)),
        "batch": ("recommend/batch", {"items": [search(100 + number % 40), search(0)]}),
        "lint source": ("lint", {"chip": "910b2", **source}),
        "lint tiling": ("lint", search(100 + number % 40) | tiling),
        "kernel": ("kernel", search(100 + number % 40)),
        "inspect": ("inspect", inspection),
        "LLM estimate": ("estimate", attention),
        "LLM search": ("recommend", {"chip": "910b2", "workload": LAYER[number % len(LAYER)]}),
        "web cases": ("cases", {"text": json.dumps(inspection["cases"])}),
        "web trial": ("trial", search(100 + number % 40) | tiling),
        "chips": ("chips", None),
        "bad input": ("recommend", search(-number)),
    }[kind]
    prefix = "web" if kind.startswith("web") else "v1"
    return Ask(kind, f"/{prefix}/{path}", json.dumps(body).encode() if body else None)


def connect(server: Server) -> closing[HTTPConnection]:
    """The standard library's client, which takes less of the shared processors than httpx."""
    return closing(HTTPConnection(server.url.removeprefix("http://"), timeout=150))


def send(connection: HTTPConnection, ask: Ask) -> Got:
    started_s = time.perf_counter()
    try:
        connection.request("POST" if ask.body else "GET", ask.path, ask.body)
        reply = connection.getresponse()
        status, digest = reply.status, hashlib.sha256(reply.read()).digest()
        status = 0 if status in (429, 503) and not reply.getheader("Retry-After") else status
    except (OSError, HTTPException):
        connection.close()
        status, digest = 0, b""
    return Got(ask, status, digest, 1000 * (time.perf_counter() - started_s))


def drive(server: Server, asks: Sequence[Ask], clients: int) -> list[Got]:
    waiting = iter(asks)

    def client(_: int) -> list[Got]:
        with connect(server) as connection:
            return [send(connection, ask) for ask in waiting]

    with ThreadPoolExecutor(clients) as pool:
        return [got for part in pool.map(client, range(clients)) for got in part]


@contextmanager
def probing(server: Server, asks: Callable[[int], Sequence[Ask]]) -> Iterator[list[Got]]:
    """One more client, which asks twenty times a second meanwhile."""
    found: list[Got] = []
    done = threading.Event()

    def probe() -> None:
        with connect(server) as connection:
            while not done.wait(0.05):
                found.extend([send(connection, ask) for ask in asks(len(found))])

    with ThreadPoolExecutor(1) as pool:
        pool.submit(probe)
        try:
            yield found
        finally:
            done.set()


def print_times(results: Sequence[Got]) -> None:
    for kind in sorted({got.ask.kind for got in results}):
        ms = sorted(got.ms for got in results if got.ask.kind == kind)
        median, high = statistics.median(ms), ms[int(0.99 * len(ms))]
        print(f"  {kind:<16}{len(ms):>6} asked, median {median:7.1f} ms, 99% {high:7.1f} ms")


def is_sound(results: Sequence[Got]) -> bool:
    """No failure but polite refusals, and one answer to each request."""
    answered = [got for got in results if got.status not in (429, 503)]
    failed = [g for g in answered if g.status != (422 if g.ask.kind == "bad input" else 200)]
    differing = len({(g.ask, g.digest) for g in answered}) - len({g.ask for g in answered})
    print(f"  statuses {dict(Counter(got.status for got in results))}")
    print(f"  {len(failed)} failed; {differing} equal requests had different answers")
    return not failed and not differing


def mixed(requests: int, clients: int, workers: int) -> bool:
    kinds = random.Random(0).choices(list(MIX), list(MIX.values()), k=requests)
    asks = [make(kind, number) for number, kind in enumerate(kinds)]
    print(f"{requests} mixed requests from {clients} clients, {workers} workers")
    results, memory, fifth = [], [], -(-requests // 5)
    with serving("--workers", workers) as server, probing(server, lambda _: [HEALTH]) as health:
        started_s = time.perf_counter()
        for start in range(0, requests, fifth):
            results += drive(server, asks[start : start + fifth], clients)
            memory.append(server.resident_mb())
            sizes = " + ".join(f"{mb:.0f}" for mb in memory[-1])
            print(f"  after {len(results):>6}: {sizes} MB (server + workers)")
        print(f"  {requests / (time.perf_counter() - started_s):.0f} requests a second")
    print_times(results + health)
    growth_mb = max(last - first for first, last in zip(memory[0], memory[-1], strict=True))
    print(f"  no process grew by more than {growth_mb:.0f} MB; the limit is {MAX_GROWTH_MB} MB")
    return is_sound(results + health) and growth_mb <= MAX_GROWTH_MB


def scaling(searches: int) -> bool:
    """The same searches on both services, so their answers must be the same too."""
    asks = [make("new search", number) for number in range(searches)]
    results, rates = [], []

    def cheap(number: int) -> list[Ask]:
        return [HEALTH, make("estimate", number), make("copy plan", number)]

    for workers in (1, 2):
        with serving("--workers", workers, "--cache-mib", 0) as server:
            started_s = time.perf_counter()
            results += drive(server, asks, clients=4)
            rates.append(searches / (time.perf_counter() - started_s))
            print(f"{workers} workers, 4 clients: {rates[-1]:.1f} uncached searches a second")
            if workers == 1:
                print("one search at a time, then cheap routes while four clients search")
                print_times(drive(server, asks[:20], clients=1))
                with probing(server, cheap) as probes:
                    drive(server, asks[:60], clients=4)
                print_times(probes)
    print(f"two workers against one: {rates[1] / rates[0]:.2f} times")
    return is_sound(results)


def oversized() -> bool:
    """Each is the worst of its kind that fits in a body. The cap needs Linux."""
    room, start = (
        MAX_BODY_BYTES - 200,
        b'{"chip":"a2","workload":{"op":"add","dtype":"half","shape":',
    )
    bodies = {
        "a body of 64 MiB": b" " * 2**26,
        "nesting": b"[" * room,
        "empty lists": b"[" + b"[]," * (room // 3) + b"0]",
        "empty strings": b"[" + b'"",' * (room // 3) + b"0]",
        "escapes": start + b'"' + b'\\"' * (room // 2) + b'"}}',
        "a shape as text": start + b'"' + b"1," * (room // 2) + b'1"}}',
        "a number": start + b"9" * room + b"}}",
        "rank": start + b"[" + b"1," * 99_000 + b"1]}}",
        "elements": start + b"[1099511627776,1099511627776]}}",
        "unknown keys": b"{" + b",".join(b'"%d":0' % n for n in range(99_000)) + b"}",
    }
    print("oversized input, under a cap of 1 GB of address space")
    with serving() as server, connect(server) as connection:
        process, statuses = psutil.Process(server.process.pid), set()
        process.rlimit(psutil.RLIMIT_AS, (10**9, 10**9))
        for kind, body in bodies.items():
            before_s = sum(process.cpu_times()[:2])
            got = send(connection, Ask(kind, "/v1/recommend", body))
            cpu_ms = 1000 * (sum(process.cpu_times()[:2]) - before_s)
            print(f"  {kind:<20}{got.status} in {got.ms:4.0f} ms, {cpu_ms:4.0f} ms of CPU")
            statuses.add(got.status)
    return statuses <= {413, 422}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=20_000)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--searches", type=int, default=200, help="for two workers against one")
    given = parser.parse_args()
    sound = [mixed(given.requests, given.clients, given.workers), scaling(given.searches)]
    sys.exit(not all([*sound, oversized()]))


if __name__ == "__main__":
    main()
