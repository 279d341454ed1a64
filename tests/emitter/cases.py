"""The workloads and tilings on which generated kernels are run.

Every family has the same kinds of shape: one element, primes, unaligned rows, and several tiles on
several cores. Each comes with the recommended tiling or with a seeded random one, which
reaches the tails, splits and slices that a recommendation avoids.
"""

import math
import random
from typing import NamedTuple

from cost_model import InputError, Tiling
from cost_model.chips import find_chip
from cost_model.workloads import read_workload
from tilewright.emitter.project import generate_project

CHIPS = ("910b2", "950pr")
SHAPES = (
    (1,),
    (1, 1),
    (8191,),
    (7, 13),
    (31, 257),
    (300, 3),
    (64, 128),
    (130, 1000),
    (3, 20011),
    (5, 17, 33),
    (4, 16, 64),
    (2, 3, 5, 70),
)
MATMUL_SHAPES = ((1, 1, 1), (7, 13, 31), (64, 64, 64), (67, 37, 101), (3, 130, 70), (100, 70, 17))
FLOATS = ("float16", "float32", "bfloat16")
MOVED = (*FLOATS, "int8", "int64")
FORMULAS = (
    ("silu(x) * y", {}),
    ("x + w * (y - x)", {"w": "row"}),
    ("s = x + r; y = s * rsqrt(mean(s * s) + 1e-6) * g", {"g": "row"}),
    ("where(x > y, x, 0.5 * y) - c", {"c": "column"}),
    ("m = max(x); y = (x - m) / (sum(abs(x)) + 1)", {}),
    ("clamp(x * s + c, -1, 1)", {"s": "scalar", "c": "column"}),
    ("low = min(x * w); flags = x >= w", {"w": "row"}),
    ("log(x) + tanh(y) / sqrt(x)", {}),
)


class Case(NamedTuple):
    chip: str
    workload: dict
    tiling: dict | None = None

    def __str__(self):
        parts = (self.chip, *self.workload.values(), *(self.tiling or {}).values())
        return "-".join(str(part).replace(" ", "") for part in parts)[:110]


def _window(rng, shape):
    """Sometimes, the keys that make the inputs a window of a larger tensor."""
    if rng.random() < 0.75:
        return {}
    whole = [size + rng.choice((0, 3, 16)) for size in shape]
    strides = [math.prod(whole[axis + 1 :]) for axis in range(len(shape))]
    return {"strides": strides, "offset_bytes": rng.choice((0, 8, 512))}


def _fused(rng, shape):
    formula, forms = rng.choice(FORMULAS)
    shapes = {"row": shape[-1:], "column": (*shape[:-1], 1), "scalar": (1,)}
    operands = {name: {"shape": shapes[form]} for name, form in forms.items()}
    return {"formula": formula, "operands": operands, "dtype": rng.choice(FLOATS)}


def _cat(rng, shape):
    axis = rng.randrange(len(shape))
    lengths = rng.choice(([shape[axis]] * 3, [shape[axis], 1, 16, 37, shape[axis]], [shape[axis]]))
    shapes = [(*shape[:axis], length, *shape[axis + 1 :]) for length in lengths]
    return {"shape": None, "shapes": shapes, "axis": axis}


def _slice(rng, shape):
    start = [rng.randrange(size // 2 + 1) for size in shape]
    return {"start": start, "step": [rng.choice((1, 1, 2, 3, 20)) for _ in shape]}


def _pad(rng, shape):
    before, after = ([rng.choice((0, 0, 1, 5, 19)) for _ in shape] for _ in range(2))
    dtype = rng.choice(MOVED)
    return {"before": before, "after": after, "dtype": dtype, "value": -3 * (dtype != "int64")}


def _indexed(rng, shape):
    pattern = rng.choice(("contiguous", "permutation", "random", "hotspot"))
    axis = rng.randrange(max(len(shape) - 1, 1))
    return {"indices": rng.choice((1, 7, 50)), "axis": axis, "pattern": pattern}


def _load(rng, shape):
    into = rng.choice(("ub", "l1"))
    keys = {"into": into, "passes": rng.choice((1, 2)), "shared": rng.random() < 0.4}
    return {**keys, "dtype": rng.choice(MOVED[:-1]), **_window(rng, shape)}


def _sum(rng, shape):
    axes = rng.sample(range(len(shape)), rng.randint(1, len(shape)))
    return {"axes": axes, "dtype": rng.choice((*FLOATS, "int32")), **_window(rng, shape)}


def _one_of(*ops, dtypes):
    return lambda rng, shape: {
        "op": rng.choice(ops),
        "dtype": rng.choice(dtypes),
        **_window(rng, shape),
    }


def _cast(rng, _):
    source, target = rng.sample((*MOVED, "int16", "int32", "uint8"), 2)
    return {"dtype": source, "to": target}


FAMILIES = {
    "load": _load,
    "copy": _window,
    "elementwise": _one_of("add", "mul", "gt", "square", dtypes=(*FLOATS, "int32", "int8")),
    "gelu": _one_of("gelu", dtypes=FLOATS),
    "cast": _cast,
    "softmax": _one_of("softmax", dtypes=FLOATS),
    "norms": _one_of("rms_norm", "layer_norm", dtypes=FLOATS),
    "fused": _fused,
    "sum": _sum,
    "cat": _cat,
    "slice": _slice,
    "pad": _pad,
    "broadcast": lambda rng, shape: {"shape": [rng.choice((1, n)) for n in shape], "to": shape},
    "permute": lambda rng, shape: {"perm": rng.sample(range(len(shape)), len(shape))},
    "nd2nz": _window,
    "nz2nd": lambda rng, shape: {},
    "gather": _indexed,
    "index_add": lambda rng, shape: {
        **_indexed(rng, shape),
        "dtype": rng.choice((*FLOATS, "int32")),
    },
}


def _random_tiling(rng, chip, workload):
    """A tiling that the generator takes, found by trial."""
    operator = read_workload(workload)
    for _ in range(200):
        view = rng.choice([*operator.views(), operator.default_view()])
        tiling = {
            "view": view,
            "tile": [
                rng.choice((size, rng.randint(1 + size // 6, size), 32, 1 + size // 20))
                for size in view
            ],
            "cores": rng.choice((1, 2, 3, 5, 8)),
            "buffers": rng.choice((1, 2, 2, 3)),
            "l2_slices": rng.choice((1, 1, 2, 3)),
            "l2_bypass": rng.random() < 0.3,
            "core_order": rng.choice(("same", "staggered")),
            "reduce_splits": rng.choice((1, 2, 3)),
            "transpose": rng.choice(("vector", "nddma")),
        }
        tiling = {key: value for key, value in tiling.items() if key in operator.tiling_keys()}
        try:
            generate_project(find_chip(chip), operator, Tiling(**tiling))
        except InputError:
            continue
        return tiling
    raise AssertionError(f"no tiling of {workload} was taken")


def matrix_case(family, chip, shape, *, recommended, seed=0):
    rng = random.Random(f"{family} {chip} {shape} {recommended} {seed}")
    keys = {
        "op": family,
        "shape": shape,
        "dtype": rng.choice(MOVED),
        **FAMILIES[family](rng, shape),
    }
    workload = {key: value for key, value in keys.items() if value is not None}
    return Case(chip, workload, None if recommended else _random_tiling(rng, chip, workload))


def matrix_cases(family, chip):
    """Each shape has its recommended tiling on one chip, and a random one on the other."""
    if family == "matmul":
        return [_matmul_case(chip, index) for index in range(len(MATMUL_SHAPES))]
    return [
        matrix_case(family, chip, shape, recommended=(index + CHIPS.index(chip)) % 2 == 0)
        for index, shape in enumerate(SHAPES)
    ]


def _matmul_case(chip, index):
    rng = random.Random(f"matmul {chip} {index}")
    m, n, k = MATMUL_SHAPES[index]
    flags = {key: rng.random() < 0.4 for key in ("transpose_a", "transpose_b", "bias")}
    dtype = rng.choice((*FLOATS, "int8"))
    workload = {"op": "matmul", "dtype": dtype, "m": m, "n": n, "k": k, **flags}
    workload["batch"] = rng.choice((1, 1, 2))
    if (index + CHIPS.index(chip)) % 2 == 0:
        return Case(chip, workload)
    step = rng.choice((1, 2))
    tiling = {
        "single_core": [min(m, rng.choice((32, 48))), min(n, rng.choice((32, 64))), k],
        "base": [rng.choice((16, 32)), rng.choice((16, 32)), 32],
        "step_k": [step, step],
        "l1_depth": [2 * step, step],
        "cores": rng.choice((1, 2, 3)),
    }
    return Case(chip, workload, tiling)


def _case(chip, op, dtype, shape, tiling=None, **keys):
    return Case(
        chip, {"op": op, "dtype": dtype, **({"shape": shape} if shape else {}), **keys}, tiling
    )


def _tiled(tile, cores, **keys):
    return {"tile": tile, "cores": cores, "buffers": 2, **keys}


_NORM = {"formula": FORMULAS[2][0], "operands": {"g": {"shape": [1003]}}}
_WHERE = {"formula": FORMULAS[3][0], "operands": {"c": {"shape": [300, 1]}}}
_BLOCKED = {"single_core": [32, 32, 40], "base": [16, 32, 16], "cores": 4, "l2_slices": 2}

QUICK = (
    _case(
        "910b2", "load", "float16", [70, 300], _tiled([32, 64], 3, l2_slices=2), into="l1", passes=2
    ),
    _case("950pr", "copy", "int8", [5, 9, 70], _tiled([2, 4, 32], 3), strides=[1280, 128, 1]),
    _case("950pr", "add", "float16", [1]),
    _case("910b2", "gt", "int32", [8191], _tiled([1000], 3, l2_bypass=True)),
    _case("910b2", "softmax", "float16", [31, 257]),
    _case("950pr", "layer_norm", "bfloat16", [5, 1003], _tiled([2, 200], 7, reduce_splits=3)),
    _case("910b2", "fused", "float32", [37, 1003], _tiled([4, 1003], 2), **_NORM),
    _case("950pr", "fused", "float16", [300, 13], _tiled([290, 13], 2), **_WHERE),
    _case("910b2", "sum", "float16", [9, 5003], _tiled([2, 4500], 4, reduce_splits=2), axes=[1]),
    _case("950pr", "sum", "float32", [67, 5, 33], _tiled([8, 2, 20], 6, reduce_splits=3), axes=[0]),
    _case(
        "910b2",
        "cat",
        "float16",
        None,
        _tiled([4, 32], 3),
        shapes=[[9, 3], [9, 70], [9, 16]],
        axis=1,
    ),
    _case("950pr", "slice", "float32", [13, 301], _tiled([3, 37], 3), start=[1, 2], step=[2, 3]),
    _case(
        "910b2",
        "pad",
        "float16",
        [13, 37],
        _tiled([4, 24], 3),
        before=[5, 3],
        after=[1, 30],
        value=2,
    ),
    _case("950pr", "broadcast", "float32", [37, 1], _tiled([9, 100], 3), to=[37, 131]),
    _case("910b2", "permute", "float32", [3, 37, 53], _tiled([2, 20, 24], 4), perm=[0, 2, 1]),
    _case(
        "950pr", "permute", "int8", [67, 41], _tiled([40, 33], 3, transpose="nddma"), perm=[1, 0]
    ),
    _case("910b2", "nd2nz", "float16", [37, 300], _tiled([16, 160], 4, nz_c0_stride=17)),
    _case("950pr", "nz2nd", "float32", [37, 53]),
    _case("910b2", "gather", "float16", [50, 37], _tiled([4, 37], 3), indices=29),
    _case(
        "950pr", "index_add", "float32", [50, 37], _tiled([4, 16], 3), indices=29, pattern="hotspot"
    ),
    _case("910b2", "matmul", "float16", None, _BLOCKED, m=70, n=50, k=40, batch=2, bias=True),
)
"""One of each kind of kernel."""


def _packed(chip, op, dtype, shape, tile, pack_rows, **keys):
    return _case(chip, op, dtype, shape, _tiled(tile, 3, pack_rows=pack_rows), **keys)


_SCALED = {"formula": "x * w + y", "operands": {"w": {"shape": [3]}}}

PACKED = (
    _packed("910b2", "permute", "int16", [2, 9, 301], [1, 9, 80], "stores", perm=[0, 2, 1]),
    _packed("910b2", "permute", "float32", [37, 29, 3], [9, 11, 3], "both", perm=[1, 0, 2]),
    _packed("910b2", "permute", "uint8", [5, 211, 3], [2, 70, 3], "loads", perm=[0, 2, 1]),
    _packed("910b2", "softmax", "float16", [1003, 2], [300, 2], "both"),
    _packed("910b2", "gather", "float16", [50, 5], [13, 5], "stores", indices=91),
    _packed("950pr", "permute", "int64", [3, 2, 157], [3, 2, 40], "stores", perm=[2, 1, 0]),
    _packed("950pr", "swiglu", "bfloat16", [503, 14], [90, 7], "stores"),
    _packed("950pr", "fused", "float32", [401, 3], [77, 3], "both", **_SCALED),
    _packed("950pr", "pad", "int8", [301, 3], [70, 5], "stores", after=[2, 2], value=7),
)
"""Narrow rows that are moved as one burst, with a tail block on each axis that is cut."""

_IN_PLACE = {"ub_offsets": [0, 4096, 0, 8192, 12288, 8192]}
_STAGGERED = {**_BLOCKED, "single_core": [32, 32, 48], "core_order": "staggered"}

CORNERS = (
    _case("910b2", "add", "float32", [9001], _tiled([1024], 2, **_IN_PLACE)),
    _case("910b2", "copy", "int8", [9000, 3], {"tile": [5000, 3], "cores": 1}, strides=[7, 1]),
    _case("910b2", "copy", "float32", [6, 50], _tiled([4, 50], 2), strides=[0, 1]),
    _case("950pr", "copy", "float32", [6, 50], _tiled([4, 50], 2), strides=[20, 1]),
    _case("910b2", "load", "float16", [3, 64], _tiled([3, 32], 2), into="l1", strides=[70001, 1]),
    _case(
        "950pr", "broadcast", "float32", [2100, 1], _tiled([2100, 5], 1, buffers=1), to=[2100, 5]
    ),
    _case("950pr", "softmax", "float32", [2, 17001], {"tile": [1, 17001], "cores": 2}),
    _case("910b2", "softmax", "float16", [600, 5], _tiled([600, 5], 1, buffers=1)),
    _case("910b2", "sum", "float32", [41, 4096], _tiled([4, 4096], 11, buffers=1), axes=[0]),
    _case(
        "910b2",
        "sum",
        "float16",
        [50, 2, 1500],
        _tiled([4, 1, 1500], 11, reduce_splits=5),
        axes=[0],
    ),
    _case("950pr", "sum", "float32", [50, 1100], _tiled([4, 1100], 8), axes=[0]),
    _case(
        "910b2",
        "fused",
        "float32",
        [5, 70],
        formula="x / sum(c) + mean(w)",
        operands={"w": {"shape": [70]}, "c": {"shape": [5, 1]}},
    ),
    _case(
        "910b2",
        "fused",
        "float32",
        [40, 300],
        _tiled([20, 100], 4, reduce_splits=2),
        formula="x - max(w)",
        operands={"w": {"shape": [300]}},
    ),
    _case("910b2", "sum", "int32", [7, 301], axes=[1]),
    _case("910b2", "sum", "float16", [11, 70, 9], _tiled([11, 70, 9], 1), axes=[1, 2]),
    _case("910b2", "broadcast", "int64", [37, 1], to=[37, 13]),
    _case("950pr", "broadcast", "float64", [37, 1], to=[37, 13]),
    _case("910b2", "cast", "float32", [1001], to="bool"),
    _case("910b2", "fused", "int32", [1001], formula="where(x > y, x - 3, 2 * y)"),
    _case("950pr", "fused", "bfloat16", [1001], formula="maximum(x * 2, y) + 1"),
    _case("910b2", "pad", "bfloat16", [5, 7], before=[1, 2], after=[0, 3], value=-1.5),
    _case("910b2", "pad", "int64", [5, 7], before=[1, 0], after=[2, 3]),
    _case("910b2", "pad", "int8", [5, 3, 9], _tiled([2, 3, 9], 2), before=[3, 1, 0]),
    _case(
        "950pr", "cat", "int8", None, _tiled([4, 2, 8], 2), shapes=[[1, 3, 9], [7, 3, 9]], axis=0
    ),
    _case("950pr", "pad", "bool", [5, 7], before=[1, 2], value=1),
    _case("910b2", "permute", "int8", [67, 101], perm=[1, 0]),
    _case("910b2", "permute", "float64", [3, 37, 21], _tiled([2, 10, 9], 3), perm=[2, 0, 1]),
    _case("910b2", "permute", "int64", [4, 2048], {"tile": [4, 2048], "cores": 1}, perm=[1, 0]),
    _case("950pr", "slice", "float16", [200000], step=[16]),
    _case("910b2", "cat", "float16", None, shapes=[[5, 1 + n % 5] for n in range(1024)], axis=1),
    _case(
        "950pr",
        "matmul",
        "int8",
        None,
        _STAGGERED,
        m=70,
        n=64,
        k=48,
        b_layout="nz",
        out_dtype="half",
    ),
    _case("910b2", "matmul", "bfloat16", None, m=1, n=1, k=1),
    _case("950pr", "matmul", "float32", None, _BLOCKED, m=70, n=50, k=40, transpose_a=True),
    _case("910b2", "matmul", "float16", None, m=33, n=96, k=48, transpose_b=True, b_layout="nz"),
)
"""Field limits and types that the matrix is unlikely to draw."""
