"""Operator names as users, aclnn and msprof spell them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from cost_model.spelling import did_you_mean

_SYNONYMS = {
    "addmm": "matmul",
    "batchmatmul": "matmul",
    "bmm": "matmul",
    "broadcastto": "broadcast",
    "concat": "cat",
    "concatd": "cat",
    "concatenate": "cat",
    "embedding": "gather",
    "expand": "broadcast",
    "formula": "fused",
    "gemm": "matmul",
    "greater": "gt",
    "indexselect": "gather",
    "mm": "matmul",
    "multiply": "mul",
    "reducesum": "sum",
    "stridedslice": "slice",
    "tensormove": "copy",
    "transpose": "permute",
}
_FORMULAS = {
    "div": "x / y",
    "maximum": "maximum(x, y)",
    "minimum": "minimum(x, y)",
    "sub": "x - y",
    **{name: f"{name}(x)" for name in ("exp", "relu", "sigmoid", "silu", "sqrt", "tanh")},
}
_AMBIGUOUS = {
    "addrmsnorm": "s = x + r; y = s * rsqrt(mean(s * s) + 1e-6) * g",
    "addrmsnormbias": "s = x + r; y = s * rsqrt(mean(s * s) + 1e-6) * g + b",
    "dequantswigluquant": (
        "_h = silu(a * s) * (b * s); scale = max(abs(_h)) / 127; y = round(_h / scale)"
    ),
    "swiglu": "silu(x) * y",
}
"""One shape and one type do not say what these operators' operands are."""
_DECORATION = re.compile(r"^(torch(_npu)?\.|aten::)?(aclnn|npu_)?(inplace)?|(_?custom)?(_?v\d)?$")


@lru_cache(maxsize=256)
def _key(spelling: str) -> str:
    text = unicodedata.normalize("NFKC", spelling).strip().lower()
    if text.startswith("aclnn"):
        # msprof names a kernel by the call that launched it, and last by the operator itself.
        text = text.rpartition("_")[2]
    return re.sub(r"[\s_-]", "", _DECORATION.sub("", text))


def implied_keys(spelling: str) -> dict[str, str]:
    """The formula of an operator that is `fused` under a name of its own, such as `sub`."""
    formula = _FORMULAS.get(_key(spelling[:200]))
    return {"formula": formula} if formula else {}


def parse_op(spelling: str, ops: Collection[str]) -> str:
    if spelling in ops:
        return spelling
    known = {op.replace("_", ""): op for op in ops} | _SYNONYMS
    key = _key(spelling[:200])
    if key in known:
        return known[key]
    if key in _FORMULAS:
        return "fused"
    if key in _AMBIGUOUS:
        raise ValueError(
            f"op {spelling!r} is not supported by name; use the op fused with a formula such as "
            f"{_AMBIGUOUS[key]!r}"
        )
    hint = did_you_mean(key, known)
    raise ValueError(f"unknown op {spelling[:80]!r}; {hint}choose from {', '.join(sorted(ops))}")
