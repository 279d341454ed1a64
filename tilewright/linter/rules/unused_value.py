"""A given value was never read.

## Why
If the name of a value is misspelt, the real value stays unknown. The copies that depend on it are
then not checked.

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
