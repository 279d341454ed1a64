"""Real requests with one or two values changed, so that most of them pass validation."""

import copy
import json
from functools import cache

from app.client import Client
from benchmarks.load import LAYER, ROOT, relu_request
from cost_model.chips import all_chips
from tests.cube.kernels import basic
from tests.inspection.operators import clone, files, host, tensor
from tilewright.cases import TENSOR_BITS

NUMBERS = [0, 1, 2, 3, 7, 16, 17, 64, 128, 1000, 4096, 65535, 65537, 2**20, 2**31, 2**32, 2**40]
ODD_VALUES = [-1, 2**63, 2**64 - 1, 0.5, 1e300, True, [], [1, 2], {}, {"a": 1}]
WORDS = {
    "chip": [chip.name for chip in all_chips()],
    "dtype": [*TENSOR_BITS, *["float16", "bfloat16", "float32", "int8"] * 8],
    "b_dtype": ["int8", "int4", "float16"],
    "out_dtype": ["int8", "int32", "float16", "float32"],
    "epilogue": ["gelu(c)", "swiglu(c)", "dynamic_quant(c)", "c + r", "sum(c)", "2"],
    "format": ["ND", "FRACTAL_NZ", ""],
}
PREFILL = {"op": "attention", "dtype": "half", "heads": 8, "head_dim": 128, "causal": True}
OTHERS = [
    PREFILL | {"q_len": 1000, "kv_len": 1000},
    {"op": "dequant_swiglu_quant", "dtype": "int32", "shape": [64, 4096]},
    {"op": "fill", "dtype": "half", "shape": [64, 1000]},
]


def inspections():
    def request(files, *cases):
        return {"chip": "910b2", "files": files, "cases": list(cases)}

    def kernel_of(folder):
        paths = sorted((ROOT / folder / "op_kernel").iterdir())
        return [{"path": f"op_kernel/{p.name}", "text": p.read_text("utf-8")} for p in paths]

    def case(inputs, decided):
        return {"inputs": inputs, "outputs": inputs[:1], "host": decided}

    x, square = tensor(64, 1000, dtype="half"), tensor(128, 256, dtype="half")
    row = tensor(1000, dtype="half")
    rows = {"rows": 64, "columns": 1000, "rowsPerCore": 16}
    scaled = host(key=10, **rows, tileColumns=1024, hasBias=0, alpha=0.5)
    added = host(length=64000, perCore=16000, tileLength=4096, alpha=0.5)
    return [
        relu_request(64),
        request(files(), clone()),
        request(
            kernel_of("tests/ranges/row_copy"), case([x, None], host(key=1, **rows, tile=4096))
        ),
        request(kernel_of("examples/operators/scaled_add"), case([x, x], added)),
        request(kernel_of("examples/operators/row_scale"), case([x, row, None], scaled)),
        request([{"path": "product.cpp", "text": basic()}], case([square, square], host(2))),
    ]


def llm_requests(url, path):
    if path in ("/v1/recommend", "/v1/kernel"):
        return [{"chip": "910b2", "workload": workload} for workload in _workloads()]
    return _with_tilings(url)


def _workloads():
    """One of each operator, and of each set of keys."""
    return [*{(each["op"], *each): each for each in LAYER}.values(), *OTHERS]


@cache
def _with_tilings(url):
    def request(workload):
        best = client.recommend("910b2", workload).best.tiling
        tiling = best.model_dump(mode="json", exclude_none=True, exclude={"view", "ub_offsets"})
        is_merged = best.view and list(best.view) != workload.get("shape")
        view = {"view": list(best.view)} if is_merged else {}
        return {"chip": "910b2", "workload": workload, "tiling": tiling | view}

    with Client(url) as client:
        return [request(workload) for workload in _workloads()]


def changed(random, requests, document):
    """The document gives the keys that may be added, and their values."""
    request = json.loads(json.dumps(random.choice(requests)))
    schemas = document["components"]["schemas"]
    for _ in range(random.choice((1, 1, 2))):
        parent, key, values = random.choice(list(_places(request, schemas)))
        parent[key] = copy.deepcopy(random.choice(values))
    return request


def _places(node, schemas, name=""):
    """Each value that may be changed or added, with the values to try."""
    for key, schema in _properties(node, name, schemas).items():
        if key not in ("op", "version") and (values := WORDS.get(key) or _values_of(schema)):
            yield node, key, values
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if key == "chip":
            yield from [(node, key, WORDS[key])] * 3
        elif name == "tiling_data":
            yield from [(node, key, NUMBERS), (node, key, ODD_VALUES)]
        elif isinstance(value, dict | list) and key != "files":
            yield from _places(value, schemas, key if isinstance(key, str) else name)
        elif type(value) is int:
            yield node, key, NUMBERS


def _properties(node, name, schemas):
    if not isinstance(node, dict):
        return {}
    if name == "workload":
        kinds = schemas["RecommendRequest"]["properties"]["workload"]["discriminator"]["mapping"]
        kind = kinds.get(node["op"], "Named").rpartition("/")[2]
    else:
        tensors = dict.fromkeys(("inputs", "outputs"), "Tensor-Input")
        kind = (tensors | {"tiling": "Tiling-Input", "host": "HostDecision"}).get(name)
    return schemas[kind]["properties"] if kind else {}


def _values_of(schema):
    first = schema.get("anyOf", [schema])[0]
    by_type = {"boolean": [False, True], "integer": NUMBERS, "number": [0, 1e-6, -1, 1e300]}
    return first.get("enum") or by_type.get(first.get("type"))
