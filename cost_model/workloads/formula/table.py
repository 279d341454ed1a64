"""The named operators and the functions that are themselves formulas."""

OPERATORS = {
    "add": "x + y",
    "mul": "x * y",
    "gt": "x > y",
    "square": "x * x",
    "gelu": "gelu(x)",
    "cast": "x",
    "broadcast": "x",
    "softmax": "softmax(x)",
    "rms_norm": "x * rsqrt(mean(x * x) + epsilon) * weight",
    "layer_norm": "_d = x - mean(x); out = _d * rsqrt(mean(_d * _d) + epsilon) * weight + bias",
}
PER_COLUMN_OPERANDS = ("weight", "bias")
"""Operands of the named operators that have the length of the last axis."""
EPSILONS = {"rms_norm": 1e-6, "layer_norm": 1e-5}
"""The default `epsilon` of the named operators that take one."""

FUNCTIONS = {
    "square": "a * a",
    "relu": "maximum(a, 0)",
    "clamp": "minimum(maximum(a, b), c)",
    "reciprocal": "1 / a",
    # The hardware's own Rsqrt is an approximation, too coarse for a norm.
    "rsqrt": "1 / sqrt(a)",
    "sigmoid": "1 / (1 + exp(-a))",
    "silu": "a / (1 + exp(-a))",
    "tanh": "1 - 2 / (exp(2 * a) + 1)",
    "gelu": "a / (1 + exp(a * (a * a * -0.07135481627260025 - 1.5957691216057308)))",
    "softmax": "exp(a - max(a)) / sum(exp(a - max(a)))",
    "swiglu": "silu(first_half(a)) * second_half(a)",
    # One division for each row, since Mul is faster than Div.
    "dynamic_quant": "round(a * (127 / max(abs(a))))",
    "dynamic_scale": "max(abs(a)) / 127",
}
"""Bodies over the arguments `a`, `b` and `c`."""
