"""Profiled attention. Its layout and its heads are attributes, so they are inferred from shapes.

The positions of the inputs are those in the vendor's definitions of the operators.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from cost_model.numeric import ceil_div
from tilewright.profiling.mappers import Json, Mapper, joined, shape_at
from tilewright.profiling.tensors import ProfiledTensor

_Shape = tuple[int, ...]
_USUAL_HEAD_DIMS = (128, 64, 96, 80)
_MOST_HEAD_DIM = 576
_MOST_HEADS = 128
"""These limits only rank the possible interpretations of the shapes.

One that exceeds them is still accepted.
"""


class _Positions(NamedTuple):
    """The positions of an operator's optional inputs."""

    mask: int
    lengths: int
    block_table: int | None = None
    query_rope: int | None = None
    has_statistics: bool = False
    """Its first output has the largest score of each query and head: [B, N, S, 8] or [T, N, 8]."""


class _Reading(NamedTuple):
    """One way to read the shape of Q or of K."""

    layout: str
    batch: int
    heads: int
    length: int
    head_dim: int


def _readings(shape: _Shape, sequences: int, head_dims: tuple[int, ...]) -> Iterator[_Reading]:
    if len(shape) == 4:
        yield _Reading("BNSD", *shape)
        yield _Reading("BSND", shape[0], shape[2], shape[1], shape[3])
    if len(shape) != 3:
        return
    first, second, last = shape
    if sequences and last <= _MOST_HEAD_DIM:
        yield _Reading("TND", sequences, second, ceil_div(first, sequences), last)
    for head_dim in (each for each in head_dims if last % each == 0):
        yield _Reading("BSH", first, last // head_dim, second, head_dim)
        yield _Reading("SBH", second, last // head_dim, first, head_dim)


def _pages(cache: _Shape, head_dim: int) -> tuple[int, int]:
    """The heads and the page size of [pages, size, H], [pages, heads, size, D] or NZ."""
    if len(cache) == 3:
        return cache[2] // head_dim, cache[1]
    if len(cache) == 5:
        return cache[1], cache[3]
    return min(cache[1], cache[2]), max(cache[1], cache[2])


def _pairs(
    inputs: list[ProfiledTensor], output: ProfiledTensor, at: _Positions
) -> Iterator[tuple[_Reading, _Reading]]:
    """Each reading of Q and K that agrees with the other operands."""
    query, key, table = inputs[0].shape, inputs[1].shape, shape_at(inputs, at.block_table)
    sequences = (table or shape_at(inputs, at.lengths) or (0,))[0]
    head_dims = (query[-1] // output.shape[1],) if at.has_statistics else _USUAL_HEAD_DIMS
    for q in _readings(query, sequences, head_dims):
        statistics = query[:2] if q.layout == "TND" else (q.batch, q.heads, q.length)
        if output.shape[:-1] != statistics if at.has_statistics else q.layout == "SBH":
            continue
        keys = list(_readings(key, sequences, head_dims))
        if table:
            heads, size = _pages(key, q.head_dim)
            pages = max(min(table[-1], key[0] // table[0]), 1)
            keys = [_Reading(q.layout, table[0], heads, pages * size, q.head_dim)]
        for k in keys:
            agrees = (k.layout, k.batch, k.head_dim) == (q.layout, q.batch, q.head_dim)
            if agrees and k.heads and q.heads % k.heads == 0:
                yield q, k


def _oddness(pair: tuple[_Reading, _Reading]) -> tuple[int, ...]:
    q, k = pair
    head_dims = (q.head_dim, *_USUAL_HEAD_DIMS)[q.layout == "BSH" :]
    too_many = q.heads > _MOST_HEADS
    return too_many, q.layout != "TND", head_dims.index(q.head_dim), k.heads, q.length


def _attention(at: _Positions, inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    pairs = sorted(_pairs(inputs, output, at), key=_oddness)
    q, k = pairs[0]
    key, value, is_paged = inputs[1], inputs[2], bool(shape_at(inputs, at.block_table))
    has_lengths = bool(shape_at(inputs, at.lengths)) and not is_paged
    is_causal = bool(shape_at(inputs, at.mask)) and q.length > 1
    is_guessed = len(pairs) > 1 or (q.layout == "BSH" and not at.has_statistics)
    return {
        "op": "attention",
        **{"batch": q.batch, "heads": q.heads, "kv_heads": k.heads},
        **{"q_len": q.length, "kv_len": k.length},
        "head_dim": q.head_dim + (shape_at(inputs, at.query_rope) or (0,))[-1],
        "v_head_dim": q.head_dim * math.prod(value.shape) // math.prod(key.shape),
        "causal": is_causal,
        "page_size": _pages(key.shape, q.head_dim)[1] if is_paged else None,
        "layout": q.layout if q.layout in ("BNSD", "TND") else "BSND",
        "assumed": joined(
            f"{q.heads} heads of {q.head_dim} in the layout {q.layout}" * is_guessed,
            "the mask is causal" * is_causal,
            "the sequences are equally long, with no padding" * (has_lengths and q.batch > 1),
            "each sequence fills all of its pages, so this is the longest possible time" * is_paged,
            "SBH takes the same time as BSND" * (q.layout == "SBH" and q.batch > 1),
            "K and V have the type of Q" * (key.spelled_dtype != inputs[0].spelled_dtype),
        ),
    }


MAPPERS: dict[str, Mapper] = {
    "flashattentionscore": partial(_attention, _Positions(6, 8, None, 15, has_statistics=True)),
    "promptflashattention": partial(_attention, _Positions(4, 5)),
    "increflashattention": partial(_attention, _Positions(4, 5, 13)),
    "fusedinferattentionscore": partial(_attention, _Positions(4, 5, 14, 24)),
}
