"""Whatever is sent, the answer is a reply or a refusal."""

import json
import os
import random
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from cost_model.copies.answers import plan_copy, trace_copy
from cost_model.copies.requests import PlanRequest, TraceRequest
from cost_model.dtypes import DTYPES
from cost_model.errors import InputError
from cost_model.isa import APIS
from tests.copies.oracle import CHIPS, random_request

CASES = int(os.environ.get("TILEWRIGHT_COPY_CASES", 1000))
VECTORS = json.loads(Path(__file__).with_name("copy-vectors.json").read_text(encoding="utf-8"))
NUMBERS = [0, 1, 2, 3, -1, 32, 255, 4095, 65535, 2**20, 2**32 - 1, 2**40 - 1, 2**64 - 1, 10**30]
ODD = [*NUMBERS * 3, None, True, 1.5, float("nan"), "", "x", [], [[1]], [1] * 6, {}]


def mutated(rng, value):
    if isinstance(value, dict):
        key = rng.choice(list(value) or ["x"])
        return value | {key: mutated(rng, value.get(key))}
    if isinstance(value, list) and value and rng.random() < 0.9:
        at = rng.randrange(len(value))
        return [*value[:at], mutated(rng, value[at]), *value[at + 1 :]]
    return rng.choice(ODD)


def answered(job, request_type, request):
    with suppress(InputError):
        try:
            parsed = request_type(**request)
        except ValidationError:
            return False
        return bool(job(parsed).model_dump_json())
    return False


def test_a_mutated_trace_is_answered_or_refused():
    rng, answers = random.Random(0), 0
    for _ in range(CASES):
        vector = rng.choice(VECTORS)
        request = {key: vector.get(key) for key in TraceRequest.model_fields}
        for _ in range(rng.randint(1, 2)):
            request["params"] = mutated(rng, request["params"])
        for key, values in (("dtype", DTYPES), ("api", APIS), ("dst", ["ub", "l1", "gm", "l0a"])):
            if rng.random() < 0.1:
                request[key] = rng.choice(list(values))
        answers += answered(trace_copy, TraceRequest, request)
    assert 0 < answers < CASES


def test_a_mutated_plan_is_answered_or_refused():
    rng, answers = random.Random(0), 0
    for _ in range(CASES):
        request = random_request(rng, rng.choice(list(CHIPS)))
        request |= {"split": rng.random() < 0.3, "dtype": rng.choice(DTYPES)}
        if rng.random() < 0.3:
            del request["extent"]
        answers += answered(plan_copy, PlanRequest, mutated(rng, request))
    assert 0 < answers < CASES
