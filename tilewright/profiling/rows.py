"""Profiled norms, activations, quantisations, RoPE and updates of the KV cache.

The positions of their inputs are those in the vendor's definitions of the operators.
"""

from __future__ import annotations

import math
from functools import partial

from tilewright.profiling.mappers import Json, Mapper, over, shape_at
from tilewright.profiling.tensors import ProfiledTensor


def _norm(op: str, inputs: list[ProfiledTensor], output: ProfiledTensor, weight: int = 1) -> Json:
    """The weight's shape says how many of the last axes are normalised together."""
    shape = inputs[0].shape
    given = [each.shape for each in inputs[weight:] if each.shape and each.shape[-1] == shape[-1]]
    row = math.prod(given[0]) if given else shape[-1]
    return {"op": op, "shape": (math.prod(shape) // row, row)}


def _add_norm(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    return _norm("add_rms_norm", inputs, output, 2) | {"bias": bool(shape_at(inputs, 3))}


def _add_norm_quant(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    return _norm("add_rms_norm_dynamic_quant", inputs, output, 2) | {
        "smooth": bool(shape_at(inputs, 3)),
        "bias": bool(shape_at(inputs, 5)),
        "assumed": "only the first of the two quantised outputs is written"
        * bool(shape_at(inputs, 4)),
    }


def _dynamic_quant(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    return over("dynamic_quant", inputs[0], smooth=bool(shape_at(inputs, 1)))


def _swiglu(op: str, inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    shape = inputs[0].shape
    axis = next(a for a in range(-1, -len(shape) - 1, -1) if shape[a] == 2 * output.shape[a])
    assumed = "every row uses the scales of the same expert" * bool(shape_at(inputs, 6))
    return over(op, inputs[0], axis=axis, smooth=bool(shape_at(inputs, 4)), assumed=assumed)


def _softmax(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    return over("softmax", inputs[0], assumed="the softmax is over the last axis")


_HALVES = "each element of the first half of a head is paired with one of the second half"


def _rope(inputs: list[ProfiledTensor], output: ProfiledTensor, **keys: object) -> Json:
    assumed = "" if "rotary_mode" in keys else _HALVES
    return over("rope", inputs[0], cos_shape=inputs[1].shape, assumed=assumed, **keys)


def _rope_of_both(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    shapes = {"k_shape": inputs[1].shape, "cos_shape": inputs[2].shape}
    return over("rope", inputs[0], **shapes, in_place=True, assumed=_HALVES)


def _rope_from_cache(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    """The heads of a token are one axis, and each token's cos and sin are a row of a table."""
    width = inputs[3].shape[-1]
    query, key = (
        (shape[0], math.prod(shape[1:]) // width, width)
        for shape in (inputs[1].shape, inputs[2].shape)
    )
    assumed = f"each head has {width} elements, which are all rotated; {_HALVES}"
    dtype = inputs[1].spelled_dtype
    return {"op": "rope", "dtype": dtype, "shape": query, "k_shape": key, "assumed": assumed}


def _scattered(table_elements: int, count: int, update_elements: int) -> Json:
    row = update_elements // count
    keys = {"shape": (table_elements // row, row), "indices": count, "pattern": "permutation"}
    return {
        "op": "scatter",
        **keys,
        "assumed": "the indices are all different, and in random order",
    }


def _scatter(inputs: list[ProfiledTensor], output: ProfiledTensor, *, is_nd: bool = False) -> Json:
    """In the Nd form, the last axis of the indices holds the coordinates of one place."""
    table, indices, updates = inputs[0].shape, inputs[1].shape, inputs[2].shape
    count = math.prod(indices[:-1] if is_nd else indices)
    return _scattered(math.prod(table), count, math.prod(updates))


def _scatter_rows(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    """One index says where the new rows of all heads of a sequence go."""
    table, updates = inputs[0].shape, inputs[2].shape
    return _scattered(math.prod(table), math.prod(updates[:-1]), math.prod(updates))


def _cache_update(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    """It takes the new keys first, and for K and V one tensor of new rows and one cache each."""
    new = inputs[0]
    sizes = sorted(
        math.prod(each.shape)
        for each in inputs
        if each.spelled_dtype == new.spelled_dtype and each.shape
    )
    caches = len(sizes) // 2
    return _scattered(sum(sizes[caches:]), new.shape[0] * caches, sum(sizes[:caches]))


MAPPERS: dict[str, Mapper] = {
    "softmax": _softmax,
    "rmsnorm": partial(_norm, "rms_norm"),
    "layernorm": partial(_norm, "layer_norm"),
    "addrmsnorm addrmsnormbias": _add_norm,
    "addrmsnormdynamicquant": _add_norm_quant,
    "dynamicquant": _dynamic_quant,
    "swiglu": partial(_swiglu, "swiglu"),
    "dequantswigluquant": partial(_swiglu, "dequant_swiglu_quant"),
    "rotarypositionembedding rotarymul": _rope,
    "interleaverope": partial(_rope, rotary_mode="interleaved"),
    "partialrotarymul": partial(_rope, in_place=True),
    "applyrotaryposemb": _rope_of_both,
    "ropewithsincoscache": _rope_from_cache,
    "scatterupdate": _scatter,
    "scatterndupdate": partial(_scatter, is_nd=True),
    "scatter": _scatter_rows,
    "scatterpakvcache scatterpacache reshapeandcache reshapeandcachendkernel": _cache_update,
}
