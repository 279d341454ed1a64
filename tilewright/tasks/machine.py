"""How many processors this process may use."""

from __future__ import annotations

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))
"""For versions 2 and 1 of control groups. Each gives a quota and then a period."""


def processors() -> int:
    """Within its CPU affinity, and within the CPU quota of its container."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    count = len(os.sched_getaffinity(0))
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((_CGROUP / n).read_text() for n in names).split())
            if quota > 0:
                count = min(count, math.ceil(quota / period))
    return count
