"""Operator names as users, aclnn and msprof spell them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from cost_model.spelling import did_you_mean

_SYNONYMS = {
    "addmm": "matmul",
    "addrmsnormbias": "add_rms_norm",
    "batchmatmul": "matmul",
    "bmm": "matmul",
    "broadcastto": "broadcast",
    "concat": "cat",
    "concatd": "cat",
    "concatenate": "cat",
    "embedding": "gather",
    "expand": "broadcast",
    "flashattention": "attention",
    "flashattentionscore": "attention",
    "formula": "fused",
    "fusedinferattentionscore": "attention",
    "fusionattention": "attention",
    "gemm": "matmul",
    "greater": "gt",
    "increflashattention": "attention",
    "indexselect": "gather",
    "mm": "matmul",
    "multiply": "mul",
    "pagedattention": "attention",
    "promptflashattention": "attention",
    "reducesum": "sum",
    "scaleddotproductattention": "attention",
    "sdpa": "attention",
    "siluandmul": "swiglu",
    "stridedslice": "slice",
    "tensormove": "copy",
    "transpose": "permute",
    **dict.fromkeys(("applyrotaryposemb", "rotarymul", "rotarypositionembedding"), "rope"),
    **dict.fromkeys(("full", "ones", "oneslike", "zero", "zeros", "zeroslike"), "fill"),
    **dict.fromkeys(("indexcopy", "scatterndupdate", "scatterupdate"), "scatter"),
}
_FORMULAS = {
    "div": "x / y",
    "maximum": "maximum(x, y)",
    "minimum": "minimum(x, y)",
    "sub": "x - y",
    **{name: f"{name}(x)" for name in ("exp", "relu", "sigmoid", "silu", "sqrt", "tanh")},
    **{name: f"{name}(x)" for name in ("sin", "cos")},
}
_IMPLIED: dict[str, dict[str, object]] = {
    "addrmsnormbias": {"bias": True},
    "ones": {"value": 1},
    "oneslike": {"value": 1},
    **{name: {"formula": formula} for name, formula in _FORMULAS.items()},
}
_DECORATION = re.compile(r"^(torch(_npu)?\.|aten::)?(aclnn|npu_)?(inplace)?|(_?custom)?(_?v\d)?$")


@lru_cache(maxsize=256)
def _key(spelling: str) -> str:
    text = unicodedata.normalize("NFKC", spelling).strip().lower()
    if text.startswith("aclnn"):
        # msprof starts a kernel's name with the call that launched it, and ends it with the
        # operator.
        text = text.rpartition("_")[2]
    return re.sub(r"[\s_-]", "", _DECORATION.sub("", text))


def implied_keys(spelling: str) -> dict[str, object]:
    """The keys that a name implies. For example, `sub` implies a formula of the op `fused`."""
    return _IMPLIED.get(_key(spelling[:200]), {})


def parse_op(spelling: str, ops: Collection[str]) -> str:
    if spelling in ops:
        return spelling
    known = {op.replace("_", ""): op for op in ops} | _SYNONYMS
    key = _key(spelling[:200])
    if key in known:
        return known[key]
    if key in _FORMULAS:
        return "fused"
    hint = did_you_mean(key, known)
    raise ValueError(f"unknown op {spelling[:80]!r}; {hint}choose from {', '.join(sorted(ops))}")
