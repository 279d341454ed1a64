"""A queue's calls come in a wrong order, or the queues have too many buffers.

## Why
The order for each tensor is `AllocTensor`, `EnQue`, `DeQue`, `FreeTensor`. A release build does not
check the use of a queue. `AllocTensor` waits forever if every buffer is in use. `DeQue` on an empty
queue returns an old tensor, and does not wait. An `EnQue` beyond the queue's depth loses a tensor.
If a tensor is used after `FreeTensor`, the next user of its buffer can overwrite it. See
[Order between pipes](order.md).

Each freed buffer keeps an [event ID](order.md#event-ids-of-queues). So the queues of one TPosition
can use only 8 buffers at the same time, or 4 on a 910A.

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
