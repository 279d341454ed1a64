"""The row kernels of an LLM layer: one case for each way in which their programs differ."""

from tests.emitter.cases import Case


def _case(chip, op, dtype, shape, tile=None, splits=None, **keys):
    tiling = tile and {"tile": tile, "cores": 4, "buffers": 2}
    tiling = tiling | {"reduce_splits": splits} if splits else tiling
    return Case(chip, {"op": op, "dtype": dtype, "shape": shape, **keys}, tiling)


_RESIDUAL = {"formula": "x = x + r; y = x * rsqrt(mean(x * x) + eps)", "scalars": {"eps": 0.5}}
_SINES = {"formula": "s = sin(x * w); c = (1 - a) * cos(x * w) / a", "scalars": "w=4096; a=0.25"}
_PARTIAL = {"k_shape": [5, 4, 40], "rotary_dim": 24}
_BNSD = {"k_shape": [2, 2, 7, 32], "cos_shape": [7, 32], "in_place": True}
_PAIRS = {"rotary_mode": "interleaved"}

ROWS = (
    _case("910b2", "add_rms_norm", "bfloat16", [2, 9, 301], bias=True, eps=0.25),
    _case("950pr", "add_rms_norm_dynamic_quant", "float16", [5, 503], [2, 128], 2, smooth=True),
    _case("910b2", "dynamic_quant", "float16", [37, 131], [5, 131]),
    _case("950pr", "swiglu", "bfloat16", [3, 14, 37], [2, 3, 37], axis=1),
    _case("910b2", "swiglu", "float32", [67, 2]),
    _case("910b2", "dequant_swiglu_quant", "int32", [19, 202], [4, 101], smooth=True),
    _case("950pr", "dequant_swiglu_quant", "float16", [3, 402], [2, 96], activate_left=False),
    _case("910b2", "softmax", "float16", [3, 21, 5, 15], [1, 21, 32], axis=1),
    _case("950pr", "softmax", "float32", [41, 70], [8, 40], 2, axis=0),
    _case("910b2", "fused", "float32", [5, 301], [2, 96], 2, **_RESIDUAL),
    _case("910b2", "layer_norm", "float16", [2, 12, 1001], [2, 9, 1001]),  # It needs bands.
    _case("950pr", "fused", "float32", [1001], **_SINES),
    _case("910b2", "rope", "bfloat16", [2, 5, 6, 64], [4, 3, 64], k_shape=[2, 5, 2, 64]),
    _case("950pr", "rope", "float16", [5, 6, 40], **_PARTIAL),
    _case("910b2", "rope", "float32", [2, 4, 7, 32], [2, 3, 12], **_BNSD),
    _case("950pr", "rope", "float32", [7, 3, 20], [3, 3, 20], **_PAIRS),
    _case("910b2", "rope", "float16", [5, 6, 40], in_place=True, **_PARTIAL, **_PAIRS),
    _case("950pr", "scatter", "bfloat16", [50, 37], [4, 16], indices=29),
    _case("910b2", "fill", "int64", [13, 13], [5, 13], value=-3),
    _case("950pr", "fill", "bfloat16", [5003], value=1.5),
)
