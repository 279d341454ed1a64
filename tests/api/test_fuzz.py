"""Schemathesis against our own OpenAPI document: no 5xx, and no reply off its schema.

For a long run: FUZZ_REQUESTS=5000 FUZZ_SEED=1 pytest -s tests/api/test_fuzz.py
"""

import copy
import os
import re
from collections import Counter
from random import Random

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from cost_model.chips import all_chips
from cost_model.dtypes import DTYPES
from cost_model.isa import APIS
from tests.api.changed_requests import changed, inspections, llm_requests
from tests.marks import slow

REQUESTS = int(os.environ.get("FUZZ_REQUESTS", 200))
SEED = int(os.environ.get("FUZZ_SEED", 0))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
KNOWN_WORDS = {
    "api": list(APIS),
    "chip": [chip.name for chip in all_chips()],
    "dtype": [*DTYPES, *["float16", "float32"] * 4],
    "formula": ["x + y", "silu(x) * y", "s = x + r; y = s * rsqrt(mean(s * s) + 1e-6)", "max(x)"],
    "out_dtype": list(DTYPES),
}
SIZES = [1, 2, 3, 16, 17, 64, 1000, 4096, 65537, 2**20, 2**31, 2**40]


def steered(node, name=None):
    """A random chip or shape is nearly always refused, so narrow the document to get past that."""
    if isinstance(node, list):
        return [steered(each) for each in node]
    if not isinstance(node, dict) or name == "examples":
        return node
    if name in KNOWN_WORDS and ("type" in node or "anyOf" in node):
        return {"enum": KNOWN_WORDS[name]}
    if node.get("anyOf", [{}])[0].get("items") == {"type": "integer"}:
        numbers = SIZES if name in ("shape", "items") else [0, -1, *SIZES]
        return {"type": "array", "items": {"enum": numbers}, "minItems": 1, "maxItems": 3}
    return {key: steered(value, key) for key, value in node.items()}


class Judge:
    """Sends requests, and checks each reply against the published document."""

    def __init__(self, document, server):
        self._published = schemathesis.openapi.from_dict(copy.deepcopy(document))
        self._server, self._statuses, self._failures = server, Counter(), []

    def send(self, path, method, body, media_type):
        asked = self._published[path][method].Case(body=body, media_type=media_type)
        response = asked.call(base_url=self._server.url, timeout=150)
        self._statuses[response.status_code] += 1
        try:
            asked.validate_response(response, checks=CHECKS)
        except BaseException as error:
            shown = {**body, "files": "..."} if isinstance(body, dict) and "files" in body else body
            self._failures.append(f"{path} {response.status_code} {shown!a:.900} {error!r:.80}")

    def statuses(self):
        """Fails if any reply did."""
        print(f"\n{self._statuses.total()} requests: {dict(sorted(self._statuses.items()))}")
        log = self._server.log.read_text()
        errors = re.findall(r" ERROR .*(?:\n(?!\d{4}-).*)*", log)
        assert not self._failures, "\n".join(
            [*self._failures[:30], *(e[-900:] for e in errors[:30])]
        )
        return self._statuses


def repeat(action, strategy, times):
    bounded = settings(
        max_examples=int(times) + 1,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        derandomize=False,
    )
    seed(SEED)(bounded(given(strategy)(action)))()


@pytest.mark.parametrize(
    ("narrow", "mode", "share"),
    [
        slow(copy.deepcopy, GenerationMode.POSITIVE, 0.3),
        (copy.deepcopy, GenerationMode.NEGATIVE, 0.2),
        (steered, GenerationMode.POSITIVE, 0.5),
    ],
    ids=["valid", "invalid", "steered"],
)
def test_no_request_breaks_the_service(api, server, narrow, mode, share):
    document = api.get("/openapi.json").json()
    source = schemathesis.openapi.from_dict(narrow(document))
    posts = [path for path, methods in document["paths"].items() if "post" in methods]
    judge = Judge(document, server)

    def try_case(case):
        judge.send(case.path, case.method, case.body, case.media_type)

    for path in document["paths"].keys() - posts:
        try_case(source[path]["GET"].Case())
    for path in posts:
        cases = source[path]["POST"].as_strategy(generation_mode=mode)
        repeat(try_case, cases, REQUESTS * share / len(posts))
    assert judge.statuses()[422]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("route", "share"),
    [("inspect", 0.07), ("estimate", 0.12), ("recommend", 0.03), ("lint", 0.01), ("kernel", 0.02)],
)
def test_no_change_to_a_valid_request_breaks_the_service(api, server, route, share):
    """A generated operator or LLM workload is nearly never valid, so these start from real ones."""
    document = api.get("/openapi.json").json()
    judge, path = Judge(document, server), f"/v1/{route}"
    starts = inspections() if path == "/v1/inspect" else llm_requests(server.url, path)
    random = Random(SEED)
    for _ in range(10 + int(REQUESTS * share)):
        judge.send(path, "POST", changed(random, starts, document), "application/json")
    statuses = judge.statuses()
    assert statuses[200] >= statuses.total() / 10
