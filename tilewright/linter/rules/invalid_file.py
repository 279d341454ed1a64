"""A file, a folder or an entry of a tiling file could not be read, or `--fix` could not write it.

## Why
A file that was not read was not checked. So you cannot ignore this rule or put it in a baseline,
and the command ends with status 2. Unknown keys are refused, because otherwise a misspelt key would
silently get its default value. An operator whose host code does not build also gets this error.

## Bad
```yaml
chip: 910b2
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [12288], cores: 48, bufers: 2}
```

## Good
```yaml
chip: 910b2
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [12288], cores: 48, buffers: 2}
```

## Vendor's page
None: the format is Tilewright's own.
"""

from tilewright.linter.rules.rule import Rule

RULE = Rule("invalid-file", "error", __doc__)
