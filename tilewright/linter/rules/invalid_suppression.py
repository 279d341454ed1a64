"""A `tilewright: ignore` comment could not be read, or it names an unknown rule.

## Why
Such a comment suppresses only the rules that it names correctly. The finding that it was written
for is still reported.

## Bad
```cpp
DataCopy(ub, xGm, 8);  // tilewright: ignore[smal-transfer]
```

## Good
```cpp
DataCopy(ub, xGm, 8);  // tilewright: ignore[small-transfer]
```

## Vendor's page
None: this note is about the linter.
"""

from __future__ import annotations

from tilewright.linter.rules.rule import Rule

RULE = Rule("invalid-suppression", "note", __doc__)
