"""A tiling launches more cores than the chip has.

## Why
A tiling's `cores` are physical cores that each take one run of tiles. Parts of one family differ:
a 910B2 has 48 vector cores and a 910B4 has 40. Matmul and loads into L1 run on cube cores, of
which there are half as many. A kernel that synchronises its cores hangs if some never start.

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

from tilewright.linter.rules.rule import Rule

RULE = Rule("too-many-cores", "error", __doc__)
