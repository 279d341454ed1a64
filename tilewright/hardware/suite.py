"""The microbenchmarks: each a workload, and the parts of its tiling that it sweeps."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from cost_model.chips import Chip
from cost_model.tiling import Tiling
from cost_model.workloads import AnyOperator, read_workload

KIB, MIB = 2**10, 2**20
BY_SIZE = "copy by size"
_LARGE = 32 * MIB
"""The elements of a tensor that takes much longer to copy than a kernel takes to launch."""
_VECTOR_OPS = {"add": "add", "mul": "mul", "gt": "compare"}


class Benchmark(NamedTuple):
    workload: AnyOperator
    fixed: Tiling
    figure: str = ""
    """Its label, if `capability` shows it."""


def _benchmark(figure: str, op: str, fixed: dict[str, Any] | None = None, **keys: Any) -> Benchmark:
    workload = read_workload({"op": op, "dtype": "float16", **keys})
    return Benchmark(workload, Tiling.model_validate({"l2_bypass": False} | (fixed or {})), figure)


def _sweep(op: str, settings: dict[str, Any], **keys: Any) -> Iterator[Benchmark]:
    for values in itertools.product(*settings.values()):
        yield _benchmark("", op, dict(zip(settings, values, strict=True)), **keys)


def _copy(chip: Chip) -> Iterator[Benchmark]:
    cores = chip.vector_cores
    for size_bytes in (KIB * 4**power for power in range(10)):
        yield _benchmark(BY_SIZE, "copy", shape=size_bytes // 2)
    yield _benchmark("copy", "copy", shape=128 * MIB)
    yield from _sweep(
        "copy", {"tile": [512], "cores": (1, 8, cores), "buffers": [1]}, shape=32 * KIB
    )
    for elements in (MIB, _LARGE):
        settings = {"tile": (256, 2048, 16384), "cores": (1, 8, cores), "buffers": (1, 2)}
        yield from _sweep("copy", settings, shape=elements)
    for elements in (4 * MIB, _LARGE, 128 * MIB):
        yield _benchmark("", "copy", {"l2_bypass": True}, shape=elements)
    for share in (0.25, 0.6, 0.9):
        rows = int(chip.l2_bytes * share) // (32 * KIB)
        yield _benchmark("", "load", {"l2_slices": 1}, shape=[rows, 16 * KIB], passes=4)
    orders = {"tile": (64, 16384), "core_order": ("same", "staggered"), "l2_slices": [1]}
    yield from _sweep("load", orders, shape=MIB, shared=True)


def _vector(chip: Chip) -> Iterator[Benchmark]:
    for op, label in _VECTOR_OPS.items():
        yield _benchmark(label, op, shape=_LARGE)
        # Sizes near one repeat of 128 elements, and near the largest repeat count of one
        # instruction.
        for elements in (127, 128, 129, 255 * 128, 255 * 128 + 1):
            yield _benchmark("", op, {"cores": 1, "buffers": 1}, shape=elements)
        settings = {"tile": (128, 8192), "cores": (1, chip.vector_cores), "buffers": [2]}
        yield from _sweep(op, settings, shape=2 * MIB)
    yield from _sweep("gelu", {"tile": (128, 4096), "cores": [1], "buffers": [2]}, shape=MIB)


def _reduce(chip: Chip) -> Iterator[Benchmark]:
    for label, axes in (("rows", [1]), ("columns", [0]), ("all", [0, 1])):
        yield _benchmark(f"reduce {label}", "sum", shape=[8192, 4096], axes=axes)
        yield from _sweep("sum", {"cores": (1, 8, chip.vector_cores)}, shape=[512, 1024], axes=axes)
    for op in ("softmax", "rms_norm"):
        yield _benchmark("", op, shape=[4096, 4096])


def _stride(chip: Chip) -> Iterator[Benchmark]:
    for burst_bytes in (32, 128, 512, 2048):
        shape, pitch = [8 * MIB // burst_bytes, burst_bytes // 2], burst_bytes
        label = f"{burst_bytes} B rows, {2 * burst_bytes} B apart"
        yield _benchmark(label, "copy", shape=shape, strides=[pitch, 1])
        yield _benchmark("", "copy", {"cores": 4}, shape=shape, strides=[pitch, 1])
    for columns, cores in itertools.product((64, 256), (4, chip.vector_cores)):
        rows = 8 * MIB // columns
        yield _benchmark(
            "", "copy", {"cores": cores}, shape=[rows, columns], strides=[2 * columns + 1, 1]
        )
        yield _benchmark("", "cat", {"cores": cores}, shapes=[[rows // 4, columns - 8]] * 4, axis=1)
    yield _benchmark("transpose", "permute", shape=[4096, 4096], perm=[1, 0])
    for shape in ([512, 512], [4099, 1000], [65536, 32]):
        yield _benchmark("", "permute", shape=shape, perm=[1, 0])
    yield _benchmark("", "nd2nz", shape=[4096, 4096])


def _indexed(chip: Chip) -> Iterator[Benchmark]:
    patterns = ("contiguous", "permutation", "random", "hotspot")
    for pattern, row in itertools.product(patterns, (8, 128, 1024)):
        label = "atomic hotspot" if pattern == "hotspot" else f"indexed update, {pattern}"
        keys = {"shape": [16384, row], "indices": 16384, "pattern": pattern, "dtype": "float32"}
        yield _benchmark(label * (row == 128), "index_add", None, **keys)
    yield _benchmark(
        "", "index_add", shape=[64, 1024], indices=8192, pattern="hotspot", dtype="float32"
    )


def _pipeline(chip: Chip) -> Iterator[Benchmark]:
    for label, buffers in (("sequential", 1), ("pipelined", 2)):
        fixed = {"tile": 8192, "cores": min(8, chip.vector_cores), "buffers": buffers}
        yield _benchmark(f"square, {label}", "square", fixed, shape=8 * MIB)
    settings = {"tile": (1024, 16384), "cores": (1, chip.vector_cores), "buffers": (1, 2)}
    yield from _sweep("square", settings, shape=8 * MIB)


def _cube(chip: Chip) -> Iterator[Benchmark]:
    yield _benchmark("GM to L1", "load", shape=[8192, 4096], into="l1")
    settings = {"tile": ([128, 64], [128, 512]), "cores": (1, chip.cube_cores)}
    for columns in (4096, 4099):
        yield from _sweep("load", settings, shape=[4096, columns], into="l1")
    yield _benchmark("cube", "matmul", m=4096, n=4096, k=4096)
    yield _benchmark("", "matmul", m=128, n=128, k=128)
    bases = ([32, 32, 32], [64, 64, 64], [128, 128, 128], [128, 256, 64])
    for base, k, depth in itertools.product(bases, (256, 1024, 4096), (1, 2)):
        fixed = {"base": base, "step_k": [1, 1], "l1_depth": [depth, depth], "l2_slices": 1}
        yield _benchmark("", "matmul", fixed | {"core_order": "same"}, m=2048, n=2048, k=k)


FAMILIES: dict[str, Callable[[Chip], Iterator[Benchmark]]] = {
    "copy": _copy,
    "vector": _vector,
    "reduce": _reduce,
    "stride": _stride,
    "indexed": _indexed,
    "pipeline": _pipeline,
    "cube": _cube,
}
