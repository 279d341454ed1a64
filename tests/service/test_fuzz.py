"""Schemathesis against our own OpenAPI document: no 5xx, and no reply off its schema.

For a long run: FUZZ_REQUESTS=20000 FUZZ_SEED=1 pytest -s tests/service/test_fuzz.py
"""

import copy
import os
from collections import Counter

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


@pytest.mark.parametrize(
    ("narrow", "mode", "share"),
    [
        (copy.deepcopy, GenerationMode.POSITIVE, 0.3),
        (copy.deepcopy, GenerationMode.NEGATIVE, 0.2),
        (steered, GenerationMode.POSITIVE, 0.5),
    ],
    ids=["valid", "invalid", "steered"],
)
def test_no_request_breaks_the_service(api, server, narrow, mode, share):
    document = api.get("/openapi.json").json()
    published = schemathesis.openapi.from_dict(copy.deepcopy(document))
    source = schemathesis.openapi.from_dict(narrow(document))
    posts = [path for path, methods in document["paths"].items() if "post" in methods]
    statuses, failures = Counter(), []

    def try_case(case):
        asked = published[case.path][case.method].Case(body=case.body, media_type=case.media_type)
        response = asked.call(base_url=server.url, timeout=150)
        statuses[response.status_code] += 1
        try:
            asked.validate_response(response, checks=CHECKS)
        except BaseException as error:
            failures.append(f"{case.path} {response.status_code} {case.body!a:.600} {error!r:.80}")

    for path in document["paths"].keys() - posts:
        try_case(source[path]["GET"].Case())
    for path in posts:
        bounded = settings(
            max_examples=int(REQUESTS * share / len(posts)) + 1,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
            derandomize=False,
        )
        cases = source[path]["POST"].as_strategy(generation_mode=mode)
        seed(SEED)(bounded(given(cases)(try_case)))()
    print(f"\n{statuses.total()} requests: {dict(sorted(statuses.items()))}")
    assert not failures, "\n".join([*failures[:30], server.log.read_text()[-3000:]])
    assert statuses[422]
