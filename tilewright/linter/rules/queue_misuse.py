"""A queue's calls do not come in the order `AllocTensor`, `EnQue`, `DeQue`, `FreeTensor`.

## Why
A release build checks none of this. `AllocTensor` spins for ever when every buffer is taken,
`DeQue` on an empty queue gives an old tensor and waits for nothing, and an `EnQue` past the queue's
depth loses a tensor. A tensor that is used after `FreeTensor` can be overwritten by its next user.
See [Order between pipes](order.md).

## Bad
```cpp
LocalTensor<float> in = inQueue.DeQue<float>();
Muls(out, in, 2.0f, TILE);
```

## Good
```cpp
LocalTensor<float> in = inQueue.DeQue<float>();
Muls(out, in, 2.0f, TILE);
inQueue.FreeTensor(in);
```

## Vendor's page
asc-devkit, `impl/basic_api/kernel_tquebind_impl.h`
"""

from __future__ import annotations

from functools import partial

from tilewright.linter.analysis.order.check import problems_of
from tilewright.linter.rules.rule import Rule

RULE = Rule("queue-misuse", "error", __doc__, partial(problems_of, kind="queue"))
