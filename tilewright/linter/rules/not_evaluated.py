"""Evaluation stopped early, so some code was not checked.

## Why
A step budget keeps endless loops, recursion and macro bombs from hanging the run. What was reached
before the limit is still checked.

## Bad
```cpp
while (true) { Step(); }
```

## Good
```cpp
for (uint32_t i = 0; i < tiles; i++) { Step(); }
```

## Vendor's page
None: this note is about the linter.
"""

from __future__ import annotations

from tilewright.linter.rules.rule import Rule

RULE = Rule("not-evaluated", "note", __doc__)
