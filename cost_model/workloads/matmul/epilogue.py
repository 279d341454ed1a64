"""What the vector cores do with the product: its scales and its epilogue, as one formula."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from cost_model.workloads.formula.expression import parse
from cost_model.workloads.formula.operators import Fused

PRODUCTS = ("product", "product_up")
"""The formula's names for the accumulators: all columns, or the two halves of a gated epilogue."""
_GATES = {"swiglu": "silu", "geglu": "gelu", "reglu": "relu"}
_GATED = re.compile(rf"\b({'|'.join(_GATES)})\s*\(\s*c\s*\)", re.IGNORECASE)
_QUANTISED = re.compile(r"dynamic_?quant\s*\((.*)\)", re.IGNORECASE)
_C = re.compile(r"\bc\b")
_TAKEN = {"a", "b", "bias", "scale", "scale_up", "token_scale", "c_scale", "workspace", *PRODUCTS}


class Epilogue(NamedTuple):
    expression: str
    """A formula of `_c`, and of `_up` if the epilogue is gated."""
    is_gated: bool
    """Whether it combines the two halves of n, so that the output is half as wide."""
    quantises: bool
    operands: tuple[str, ...]
    """Further inputs, of the output's shape."""


@lru_cache(maxsize=256)
def read_epilogue(text: str) -> Epilogue:
    text = unicodedata.normalize("NFKC", text).strip()
    if re.search(r"[;\n\r#]|(?<![<>=!])=(?!=)", text):
        raise ValueError("must be one expression of c, such as gelu(c)")
    quantised = _QUANTISED.fullmatch(text)
    inner = quantised[1] if quantised else text
    if re.search(rf"dynamic_?quant|{'|'.join(_GATES)}", _GATED.sub("c", inner), re.IGNORECASE):
        raise ValueError(
            f"{', '.join(_GATES)} take only c, and dynamic_quant must be outermost, as in "
            "dynamic_quant(swiglu(c))"
        )
    names = parse(_GATED.sub("abs(c)", inner)).inputs
    if "c" not in names:
        raise ValueError("must use c, which is the product, as in gelu(c)")
    for name in names:
        if name in _TAKEN or name.startswith("_"):
            raise ValueError(
                f"{name!r} is not a valid name for an operand. Use the keys bias and dequant for "
                "a bias and for scales, or choose another name"
            )
    expression, gates = _GATED.subn(lambda call: f"({_GATES[call[1].lower()]}(_c) * _up)", inner)
    if gates and _C.search(expression):
        raise ValueError(
            "a gate halves the number of columns, so c cannot also be used outside the gate"
        )
    operands = tuple(name for name in names if name != "c")
    return Epilogue(_C.sub("_c", expression).strip(), gates > 0, bool(quantised), operands)


@lru_cache(maxsize=256)
def output_formula(
    epilogue: Epilogue, scales: str | None, rows: int, n: int, accumulator: str, result: str
) -> Fused:
    """The formula from the accumulators to C. The rows of all batches or groups form one matrix."""
    columns = n // 2 if epilogue.is_gated else n
    operands: dict[str, dict[str, object]] = {"c": {"dtype": result}}
    lines = []
    halves = (("_c", PRODUCTS[0], "scale"), ("_up", PRODUCTS[1], "scale_up"))
    for value, product, scale in halves[: 1 + epilogue.is_gated]:
        operands[product] = {"dtype": accumulator}
        factors = [product]
        if scales in ("per_tensor", "per_channel", "per_token"):
            factors.append("scale" if scales == "per_tensor" else scale)
            operands[factors[-1]] = {"shape": [1 if scales == "per_tensor" else columns]}
        if scales in ("per_token", "token only"):
            factors.append("token_scale")
            operands["token_scale"] = {"shape": [rows, 1]}
        lines.append(f"{value} = {' * '.join(factors)}")
    for name in epilogue.operands:
        operands[name] = {"dtype": "float32" if result.startswith("int") else result}
    lines.append(f"_h = {epilogue.expression}")
    if epilogue.quantises:
        lines += ["c_scale = max(abs(_h)) / 127", "c = round(_h / c_scale)"]
    else:
        lines.append("c = round(_h)" if result.startswith("int") and scales else "c = _h")
    keys = {"formula": "; ".join(lines), "shape": [rows, columns], "operands": operands}
    return Fused.model_validate({"op": "fused", "dtype": "float32", **keys})
