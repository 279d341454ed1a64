"""A matmul's tiling breaks a rule of the cube or of the Matmul API.

## Why
The cube works on whole fractals, so the rows and columns of a base block must be multiples of 16.
L1 must hold whole steps.

The Matmul API also needs a depth of one or two steps, and steps of A and B of which one divides the
other. With Tilewright's own key names, breaking these two rules is a warning, because a kernel that
calls Mmad directly can still run. With the names of TCubeTiling, it is an error. A TCubeTiling must
also have one work item for each core, with all of K. Its `stepM` and `stepN` must be 1, unless one
load holds all of K.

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
