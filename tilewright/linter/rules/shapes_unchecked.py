"""Some of an operator's shapes were not checked.

## Why
A run that checked nothing must not look like a pass. The finding is an error in three situations.
`--run-host` finds an operator with no ranges file; ranges or cases need `--run-host`, and it is not
given; or the host refuses every shape.

It is a warning if the host refuses one type or one fixed case, or if `evaluations` is too small for
the groups of shapes. `--select` does not turn this rule off. To do that, name it under `ignore`.

## Bad
```text
# The host takes only multiples of 16.
inputs: [{shape: [1..15], dtype: float16}]
```

## Good
```text
# The host takes only multiples of 16.
inputs: [{shape: [16..65536:16], dtype: float16}]
```

## Vendor's page
None: the ranges file is Tilewright's own.
"""

from tilewright.linter.rules.rule import Rule

RULE = Rule("shapes-unchecked", "error", __doc__)
