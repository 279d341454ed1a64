"""Evaluation stopped early, so some code was not checked.

## Why
Evaluation has a limit on its steps, so that endless loops, recursion and very large macro
expansions cannot hang the run. The code that was reached before the limit is still checked.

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
