"""A given value was never read.

## Why
A misspelt name leaves the real one unknown, and its copies unchecked.

## Bad
```cpp
// tilewright lint kernel.cpp --value rowfactor=8
uint32_t rows = tiling.rowFactor;
```

## Good
```cpp
// tilewright lint kernel.cpp --value rowFactor=8
uint32_t rows = tiling.rowFactor;
```

## Vendor's page
None: this note is about the linter.
"""

from __future__ import annotations

from tilewright.linter.rules.rule import Rule

RULE = Rule("unused-value", "note", __doc__)
