"""Timelines in the Chrome trace format, which Perfetto and MindStudio Insight open."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, get_args

from tilewright.timing.reply import Bar, KernelEstimate, PipeName

VERSION = 1
_GENERATOR = "tilewright"
_PIPES = get_args(PipeName)


def chrome_trace(estimates: Mapping[str, KernelEstimate]) -> dict[str, Any]:
    """Each slowest core is a process with the name of its case, and each pipe is a thread."""
    numbers = count(1)
    events = [
        event
        for name, estimate in estimates.items()
        for core in estimate.slowest_cores
        for event in _of_core(
            next(numbers), f"{name}: {core.kind} core {core.number}", estimate, core.kind
        )
    ]
    about = {"version": VERSION, "generator": _GENERATOR, "times": "predicted, not measured"}
    return {"traceEvents": events, "displayTimeUnit": "ns", "otherData": about}


def is_our_trace(data: bytes) -> bool:
    """Whether Tilewright wrote this trace. Raises `ValueError` if the data is not JSON."""
    match json.loads(data):
        case {"otherData": {"generator": generator}}:
            return bool(generator == _GENERATOR)
    return False


def _of_core(pid: int, name: str, estimate: KernelEstimate, kind: str) -> Iterator[dict[str, Any]]:
    bars = [bar for bar in estimate.all_bars or estimate.timeline if bar.core == kind]
    yield {"ph": "M", "name": "process_name", "pid": pid, "tid": 0, "args": {"name": name}}
    for pipe in sorted({"scalar", *(bar.pipe for bar in bars)}, key=_PIPES.index):
        thread = {"ph": "M", "pid": pid, "tid": _PIPES.index(pipe) + 1}
        yield thread | {"name": "thread_name", "args": {"name": pipe}}
        yield thread | {"name": "thread_sort_index", "args": {"sort_index": thread["tid"]}}
    yield {"ph": "X", "name": "launch", "pid": pid, "tid": 1, "ts": 0, "dur": estimate.launch_us}
    for bar in bars:
        yield _of_bar(bar, estimate.launch_us) | {"pid": pid}


def _of_bar(bar: Bar, launch_us: float) -> dict[str, Any]:
    source = {"source": f"{bar.path}:{bar.line}"} if bar.call else {}
    return {
        "ph": "X",
        "name": bar.call or "further calls",
        "cat": bar.pipe,
        "tid": _PIPES.index(bar.pipe) + 1,
        "ts": launch_us + bar.start_us,
        "dur": bar.end_us - bar.start_us,
        "args": source | {"busy_us": bar.busy_us},
    }
