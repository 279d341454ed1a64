"""A matmul's blocking breaks a rule of the cube or of the Matmul API.

## Why
The cube works on whole fractals, so a base block is a multiple of 16 rows and columns. A work item
takes all of k, and L1 holds whole steps. A tiling written under TCubeTiling's names must also meet
the Matmul API's rules: one work item for each core, a depth of one or two times its steps, and
the MDL template's limits on `stepM`, `stepN` and the loads along K.

## Bad
```yaml
chip: 910b2
workload: {op: matmul, m: 4096, n: 6144, k: 4096, dtype: float16}
tiling: {single_core: [1024, 1024, 4096], base: [120, 256, 64], cores: 24}
```

## Good
```yaml
chip: 910b2
workload: {op: matmul, m: 4096, n: 6144, k: 4096, dtype: float16}
tiling: {single_core: [1024, 1024, 4096], base: [128, 256, 64], cores: 24}
```

## Vendor's page
asc-devkit, `docs/zh/api/SIMD-API/高阶API/矩阵计算/Matmul-Tiling类/TCubeTiling结构体.md`
"""

from tilewright.linter.rules.rule import Rule

RULE = Rule("matmul-constraint", "error", __doc__)
