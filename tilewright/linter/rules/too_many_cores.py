"""A tiling, or a kernel that calls SyncAll, launches more cores than the chip has.

## Why
The `cores` of a tiling are physical cores, and each processes consecutive tiles. Chips of one
family have different numbers of cores: a 910B2 has 48 vector cores, and a 910B4 has 40. Matmul and
loads into L1 run on cube cores, and these two chips have half as many of those. A kernel that
synchronises its cores hangs if some of them never start.

## Bad
```yaml
chip: 910b4
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [12288], cores: 48, buffers: 2}
```

## Good
```yaml
chip: 910b4
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [12288], cores: 40, buffers: 2}
```

## Vendor's page
asc-devkit,
`docs/zh/guide/算子实践参考/SIMD算子性能优化/头尾开销优化/设置合适的核数和算子Kernel类型.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.passes import cores_of
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch, ReadSync


def check_source(launch: Launch) -> Iterator[Problem]:
    """Only a kernel with SyncAll is reported.

    Without it, extra blocks just wait for a free core.
    """
    chip, cores = launch.chip, launch.cores or 0
    most = cores_of(chip, on_cube=launch.kind == "cube")
    for call in launch.runs[0].calls if cores > most else ():
        if isinstance(call, ReadSync) and call.api.syncs == "all cores":
            message = f"SyncAll waits for {cores} {launch.kind} cores, but {chip.title} has {most}"
            yield Problem(call.position, call.doubt, message, f"Launch at most {most} cores.")


RULE = Rule("too-many-cores", "error", __doc__, check_source)
