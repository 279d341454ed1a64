"""Seeded workloads of every family, from one element to 2^31, thin and prime ones included."""

from __future__ import annotations

import math
import random
from typing import Any

STREAMING = ("load", "copy", "add", "mul", "square", "gt", "gelu", "nd2nz")
OTHERS = (
    *("cast", "softmax", "rms_norm", "layer_norm", "fused", "broadcast", "sum", "permute"),
    *("cat", "slice", "pad", "nz2nd", "gather", "index_add", "matmul"),
)
CHIPS = ("910b2", "910b4", "910b4-1", "950pr")
_PRIMES = (2, 3, 7, 31, 127, 1009, 4099, 65537, 1000003)
_TOKENS = (1, 1, 4, 16, 49, 64, 128, 512, 2048, 4096, 8192, 16384)
_WIDTHS = (256, 896, 1536, 2048, 2880, 4096, 5120, 7168, 8192, 11008, 14336, 18432, 28672)
_VOCABULARIES = (32000, 128256, 50257, 151936, 160000)
_HEADS = (64, 80, 128, 192, 576)
_FORMULAS = ("silu(x) * y", "x + w * (y - x)", "s = x + y; z = s * rsqrt(mean(s * s) + 1e-6) * w")


def _shape(rng: random.Random, bits: float, rank: int) -> list[int]:
    weights = [rng.random() ** 2 for _ in range(rank)]
    sizes = [2 ** (bits * weight / sum(weights)) for weight in weights]
    kinds = (
        lambda size: 2 ** int(math.log2(size)),
        lambda size: max((prime for prime in _PRIMES if prime <= size), default=1),
        int,
    )
    return [rng.choice(kinds)(size) for size in sizes]


def workload(op: str, rng: random.Random, most_bits: float = 31) -> dict[str, Any]:
    bits = rng.uniform(0, most_bits)
    shape = _shape(rng, bits, rng.randint(1, 3))
    keys = {"op": op, "dtype": rng.choice(("float16", "float32", "bfloat16"))}
    if op != "matmul":
        return keys | _keys(op, rng, shape)
    sizes = {axis: _shape(rng, rng.uniform(0, most_bits / 2.3), 1)[0] for axis in "mnk"}
    return {**keys, **sizes, "transpose_b": rng.random() < 0.5}


def _keys(op: str, rng: random.Random, shape: list[int]) -> dict[str, Any]:
    rank, axis = len(shape), rng.randrange(len(shape))
    keys: dict[str, Any] = {"shape": shape}
    match op:
        case "load":
            keys |= {"passes": rng.choice((1, 1, 4)), "into": rng.choice(("ub", "ub", "l1"))}
        case "copy" | "add" if rng.random() < 0.3:
            whole = [size + rng.randint(0, 40) for size in shape]
            keys["strides"] = [math.prod(whole[index + 1 :]) for index in range(rank)]
        case "cast":
            keys["to"] = rng.choice(("int8", "float32", "int32"))
        case "fused":
            keys["formula"] = rng.choice(_FORMULAS)
            keys["operands"] = {"w": {"shape": shape[-1:]}} if "w" in keys["formula"] else {}
        case "broadcast":
            keys = {"shape": [*shape[:axis], 1, *shape[axis + 1 :]], "to": shape}
        case "sum":
            keys["axes"] = rng.sample(range(rank), rng.randint(1, rank))
        case "permute":
            keys["perm"] = rng.sample(range(rank), rank)
        case "cat":
            lengths = [rng.randint(1, shape[axis]) for _ in range(rng.randint(1, 4))]
            keys = {
                "shapes": [[*shape[:axis], n, *shape[axis + 1 :]] for n in lengths],
                "axis": axis,
            }
        case "slice":
            keys["start"] = [rng.randrange(size) // 2 for size in shape]
            keys["step"] = [rng.choice((1, 1, 2, 3, 40)) for _ in shape]
        case "pad":
            keys |= {side: [rng.choice((0, 1, 40)) for _ in shape] for side in ("before", "after")}
        case "gather" | "index_add":
            pattern = rng.choice(("contiguous", "permutation", "random", "hotspot"))
            keys |= {"axis": axis, "indices": rng.randint(1, shape[axis]), "pattern": pattern}
    return keys


def llm_workload(op: str, rng: random.Random) -> dict[str, Any]:
    """In the sizes of a language model: from one token to a long prompt, times a layer's width."""
    tokens = rng.choice((rng.choice(_TOKENS), rng.randint(1, 9000)))
    keys = workload(op, rng)
    if op == "matmul":
        m, n, k = tokens, rng.choice(_WIDTHS + _VOCABULARIES[:2]), rng.choice(_WIDTHS)
        kind, batch = rng.random(), 1
        if kind < 0.2:
            n, k = rng.choice(_WIDTHS), rng.choice(_VOCABULARIES)
        elif kind < 0.55:
            batch, m = rng.choice((2, 8, 12, 32, 40, 128, 256, 512)), min(tokens, 2048)
            n, k = rng.sample((rng.choice(_HEADS), rng.choice((200, 512, 1024, 4096))), 2)
        keys |= {"m": m, "n": n, "k": k, "batch": batch, "bias": rng.random() < 0.2}
        keys |= {"transpose_a": rng.random() < 0.15, "b_layout": rng.choice(("nd", "nd", "nz"))}
        return keys | {"dtype": rng.choice(("float16", "bfloat16", "float16", "int8", "float32"))}
    shape = [tokens, rng.choice(_WIDTHS + _VOCABULARIES)]
    if op == "permute":
        shape = [tokens, rng.choice((8, 32, 40, 128)), rng.choice(_HEADS)]
    return {"op": op, "dtype": keys["dtype"], **_keys(op, rng, shape)}
