"""The most costly legal requests that we know for each route, for `benchmarks.memory`."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks.source_lint import kernel_of
from cost_model.limits import (
    MAX_CAT_INPUTS,
    MAX_EPILOGUE_CHARACTERS,
    MAX_FORMULA_OPERANDS,
    MAX_GROUPS,
)
from tilewright.limits import (
    MAX_BATCH_ITEMS,
    MAX_BODY_BYTES,
    MAX_CASES,
    MAX_FILES,
    MAX_JSON_VALUES,
    MAX_STRING_CHARACTERS,
)
from tilewright.reader.front.tokens import lex
from tilewright.reader.limits import MAX_FILE_CHARACTERS, MAX_INCLUDES, MAX_UNIT_TOKENS

Json = dict[str, Any]


class Case(NamedTuple):
    path: str
    body: Callable[[], Json] | None = None
    """Without a body, the request is a GET."""
    clients: int = 1
    """How many send it at the same time."""


def _on_chip(**keys: Any) -> Json:
    return {"chip": "910b2", **keys}


def _cat(rows: int = 1001) -> Json:
    """The shapes are one string, so that many such workloads fit in a batch."""
    shapes = ";".join(f"{rows},{100_001 + index}" for index in range(MAX_CAT_INPUTS))
    return _on_chip(workload={"op": "cat", "shapes": shapes, "axis": 1, "dtype": "half"})


def _cat_with_tails(key: str) -> Json:
    """Every input has a tail block on each of eight axes."""
    workload = {"op": "cat", "shapes": [[3] * 7 + [17]] * MAX_CAT_INPUTS, "dtype": "half"}
    view = [3 * MAX_CAT_INPUTS, *[3] * 6, 17]
    return _on_chip(workload=workload) | {key: {"view": view, "tile": [2] * 7 + [16], "cores": 48}}


def _formula() -> Json:
    names = [f"x{index}" for index in range(MAX_FORMULA_OPERANDS - 1)]
    formula = " + ".join(f"exp(abs({name}) * {name} + 1) * 2" for name in names)
    shape = [31] * 7 + [37]
    operands = {
        name: {"shape": [1 if index >> axis % 5 & 1 else size for axis, size in enumerate(shape)]}
        for index, name in enumerate(names)
    }
    workload = {"op": "fused", "formula": formula, "shape": shape, "operands": operands}
    return _on_chip(workload=workload | {"dtype": "half"})


def _matmul() -> Json:
    return _on_chip(workload={"op": "matmul", "m": 2**20, "n": 2**20, "k": 2**20, "dtype": "half"})


def _grouped_matmul() -> Json:
    keys = {"n": 4098, "k": 7169, "dtype": "int8", "b_dtype": "int4", "dequant": "per_token"}
    groups = {"group_sizes": list(range(MAX_GROUPS)), "epilogue": "swiglu(c)"}
    return _on_chip(workload={"op": "grouped_matmul", **keys, **groups})


def _attention() -> Json:
    """Every axis has a tail block, and the causal mask gives each block of queries its own cost."""
    lengths = {"q_len": 2**20 + 1, "kv_len": 2**20 + 3, "causal": True}
    heads = {"batch": 31, "heads": 126, "kv_heads": 7, "head_dim": 192, "v_head_dim": 128}
    return _on_chip(workload={"op": "attention", "dtype": "half", **lengths, **heads})


def _small_blocks() -> Json:
    return _attention() | {"tiling": {"block_q": 16, "block_kv": 16, "cores": 24}}


def _epilogue() -> Json:
    term = "exp(abs(c) + 1) * 2 + "
    epilogue = term * min(40, MAX_EPILOGUE_CHARACTERS // len(term) - 1) + "c"
    keys = {"m": 2**20 - 1, "n": 2**20 - 3, "k": 2**16 + 1, "dtype": "int8", "dequant": "per_token"}
    return _on_chip(workload={"op": "matmul", **keys, "epilogue": epilogue})


def _rope() -> Json:
    shapes = {"shape": [127, 8191, 63, 128], "k_shape": [127, 8191, 7, 128], "rotary_dim": 96}
    return _on_chip(workload={"op": "rope", "dtype": "half", **shapes})


def _add() -> Json:
    return _on_chip(workload={"op": "add", "shape": [2**20, 2**20], "dtype": "half"})


def _small_tiles() -> Json:
    return _add() | {"tiling": {"tile": [1, 16], "cores": 48}}


def _trace() -> Json:
    params = {"ndNum": 1, "nValue": 16384, "dValue": 256, "srcDValue": 256}
    params |= {"srcNdMatrixStride": 0, "dstNzC0Stride": 16384, "dstNzNStride": 1}
    call = {"api": "DataCopy(Nd2NzParams)", "params": params | {"dstNzMatrixStride": 1}}
    return _on_chip(dtype="half", src="gm", dst="l1", **call)


def _plan() -> Json:
    window = {"shape": [32] * 8, "step": [2] * 8, "perm": [7, 6, 5, 4, 3, 2, 1, 0], "split": True}
    return _on_chip(dtype="half", src="gm", dst="ub", **window)


def _filled(piece: str, start: str = "", end: str = "", size: int = MAX_FILE_CHARACTERS) -> str:
    return start + piece * ((size - len(start) - len(end)) // len(piece)) + end


def _kernels(characters: int = MAX_FILE_CHARACTERS) -> str:
    return kernel_of(characters // 36)


def _files(*texts: str, suffix: str = ".cpp") -> Json:
    return _on_chip(files=[{"path": f"{n}{suffix}", "text": text} for n, text in enumerate(texts)])


def _in_kernel(piece: str, size: int = MAX_FILE_CHARACTERS) -> str:
    start = "__global__ __aicore__ void k(GM_ADDR x) { GlobalTensor<half> g; LocalTensor<half> u;"
    return _filled(piece, start, "}", size)


def _size_at_token_limit(piece: str) -> int:
    return len(piece) * (MAX_UNIT_TOKENS // lex("", piece).size - 100)


def _statements(piece: str) -> Json:
    return _files(_in_kernel(piece, _size_at_token_limit(piece)))


def _declarations(piece: str) -> Json:
    return _files(_filled(piece, size=_size_at_token_limit(piece)))


def _entries() -> str:
    """About as many values as a tiling file may hold, each of which is a fault."""
    return "version: 1\nentries:\n" + "- {a: 1}\n" * 99_000


def _ranges() -> str:
    workload = {"op": "cat", "dtype": "half", "shapes": [["1..9999"] * 4] * MAX_CAT_INPUTS}
    return json.dumps({"workload": workload, "tiling": {"tile": [16], "cores": 1}})


def _shared_values() -> str:
    """Each entry inherits every value of the file."""
    entry = {"workload": {}, "tiling": {}, "values": {"n": 1}}
    return json.dumps({"values": {f"v{n}": 1 for n in range(20_000)}, "entries": [entry] * 2000})


def _with_cases(request: Json, count: int, fields: int = 1) -> Json:
    host = {"tiling_key": 0, "block_dim": 48, "workspace_bytes": 0}
    return request | {"cases": [{"host": host | {"tiling_data": {"n": [1] * fields}}}] * count}


def _build_files() -> Json:
    texts = {
        "k.cpp": _in_kernel(";", 0),
        "CMakeLists.txt": _filled("a(#[=[]=]", "# AUTO_SYNC\n"),
        "ascendc_config.json": _filled('{"auto_sync":{},"name":"k","a":'),
    }
    return _on_chip(files=[{"path": path, "text": text} for path, text in texts.items()])


_BATCH, _LINT, _INSPECT = "/v1/recommend/batch", "/v1/lint", "/v1/inspect"
_WIDE = "// \N{ROCKET}"
"""One such character makes Python keep four bytes for every character of its string."""
_PAGES = ("/", "/docs", "/healthz", "/openapi.json", "/v1/chips", "/web/form")

CASES = {
    **{f"get: {path}, 64 clients": Case(path, clients=64) for path in _PAGES},
    "get: largest asset, 64 clients": Case("/assets/swagger-ui-bundle.js", clients=64),
    "get: long name of an asset": Case("/assets/" + "a" * 60_000),
    "recommend: cat": Case("/v1/recommend", _cat),
    "recommend: cat with tails": Case("/v1/recommend", lambda: _cat_with_tails("fixed")),
    "recommend: formula": Case("/v1/recommend", _formula),
    "recommend: matmul": Case("/v1/recommend", _matmul),
    "recommend: grouped matmul": Case("/v1/recommend", _grouped_matmul),
    "recommend: LLM attention": Case("/v1/recommend", _attention),
    "recommend: LLM epilogue": Case("/v1/recommend", _epilogue),
    "recommend: LLM rope": Case("/v1/recommend", _rope),
    "batch: equal cats": Case(_BATCH, lambda: {"items": [_cat()] * MAX_BATCH_ITEMS}),
    "batch: equal cats, 4 clients": Case(_BATCH, lambda: {"items": [_cat()] * MAX_BATCH_ITEMS}, 4),
    "batch: different cats": Case(
        _BATCH, lambda: {"items": [_cat(1000 + n) for n in range(MAX_BATCH_ITEMS)]}
    ),
    "batch: many values, 128 clients": Case(
        _BATCH, lambda: {"items": [_cat(7), [{}] * 49_000]}, 128
    ),
    "estimate: cat with tails": Case("/v1/estimate", lambda: _cat_with_tails("tiling")),
    "estimate: small tiles": Case("/v1/estimate", _small_tiles),
    "estimate: LLM attention": Case("/v1/estimate", _small_blocks),
    "trial: LLM attention": Case("/web/trial", _small_blocks),
    "trial: cat with tails": Case("/web/trial", lambda: _cat_with_tails("tiling")),
    "trial: small tiles": Case("/web/trial", _small_tiles),
    "cases: most lines": Case(
        "/web/cases", lambda: {"text": "{}\n" * (MAX_STRING_CHARACTERS // 3)}
    ),
    "plan: eight axes, split": Case("/v1/copies/plan", _plan),
    "trace: most pieces, 64 clients": Case("/v1/copies/trace", _trace, 64),
    "kernel: cat": Case("/v1/kernel", _cat),
    "kernel: cat with tails": Case("/v1/kernel", lambda: _cat_with_tails("tiling")),
    "kernel: formula": Case("/v1/kernel", _formula),
    "kernel: matmul": Case("/v1/kernel", _matmul),
    "kernel: LLM rope": Case("/v1/kernel", _rope),
    "lint: LLM attention": Case(_LINT, _small_blocks),
    "lint: cat with tails": Case(_LINT, lambda: _cat_with_tails("tiling")),
    "lint: small tiles": Case(_LINT, _small_tiles),
    "lint: tiling file of faults": Case(_LINT, lambda: _files(_entries(), suffix=".yaml")),
    "lint: body of tiling files": Case(_LINT, lambda: _files(*[_entries()] * 16, suffix=".yaml")),
    "lint: tiling file of empty lines": Case(
        _LINT, lambda: _files("\n" * (MAX_BODY_BYTES // 2 - 100), suffix=".yaml")
    ),
    "lint: JSON file of one string": Case(
        _LINT, lambda: _files(_filled("a", '"', '"', MAX_BODY_BYTES - 100), suffix=".json")
    ),
    "lint: tiling file of ranges": Case(_LINT, lambda: _files(_ranges(), suffix=".json")),
    "lint: tiling file of values": Case(_LINT, lambda: _files(_shared_values(), suffix=".json")),
    "lint: file of kernels": Case(_LINT, lambda: _files(_kernels())),
    "lint: body of kernels": Case(_LINT, lambda: _files(*[_kernels()] * 4)),
    "lint: most files": Case(
        _LINT, lambda: _files(*[_in_kernel(";", 0) + "//".ljust(8000)] * MAX_FILES)
    ),
    "lint: file of statements": Case(_LINT, lambda: _statements("a = a + 1;\n")),
    "lint: file of declarations": Case(_LINT, lambda: _declarations("int value = 12;\n")),
    "lint: file of copies": Case(_LINT, lambda: _statements("DataCopy(u, g, 1000);\n")),
    "lint: file of syntax errors": Case(_LINT, lambda: _declarations("a < b, ")),
    "lint: body of short tokens": Case(_LINT, lambda: _files(*[_filled(";")] * 4)),
    "lint: body of directives": Case(_LINT, lambda: _files(*[_filled("#a\n")] * 3)),
    "lint: one header, many times": Case(
        _LINT,
        lambda: _files('#include "1.cpp"\n' * (MAX_INCLUDES - 1), _filled("int a;", size=10**5)),
    ),
    "lint: wide comments, 4 clients": Case(_LINT, lambda: _files(*[_filled("a", _WIDE)] * 4), 4),
    "inspect: file of kernels, no case": Case(_INSPECT, lambda: _files(_kernels())),
    "inspect: body of kernels": Case(_INSPECT, lambda: _with_cases(_files(*[_kernels()] * 4), 2)),
    "inspect: most cases, many findings": Case(
        _INSPECT,
        lambda: _with_cases(_files(_in_kernel("DataCopy(u, g, 1001);\n", 10**5)), MAX_CASES),
    ),
    "inspect: too many kernels": Case(
        _INSPECT,
        lambda: _files("".join(f"__global__ void k{n}(GM_ADDR x) {{}}\n" for n in range(50_000))),
    ),
    "inspect: build files of brackets": Case(_INSPECT, _build_files),
    "inspect: most tiling data": Case(
        _INSPECT, lambda: _with_cases(_files(_in_kernel(";", 0)), 1, MAX_JSON_VALUES - 100)
    ),
    "lint: long path": Case(
        _LINT,
        lambda: _on_chip(
            files=[{"path": "a" * (MAX_STRING_CHARACTERS - 5) + ".yaml", "text": _entries()}]
        ),
    ),
}
