"""The file of `inspect --trace`."""

from __future__ import annotations

import json
from pathlib import Path

from cost_model.errors import InputError
from tilewright.files import check_output, write_atomically
from tilewright.inspection.reply import Inspection
from tilewright.timing import chrome_trace, is_our_trace


def check_trace_output(path: Path, *, force: bool) -> None:
    if str(path) == "-":
        raise InputError("--trace", "needs a file name")
    check_output(path, "a trace from `inspect`", is_our_trace, force=force)


def save_trace(path: Path, reply: Inspection) -> None:
    """Save the trace of every case that has an estimate."""
    estimates = {
        " ".join(filter(None, (f"case {number}", case.summary))): case.estimate
        for number, case in enumerate(reply.cases, 1)
        if case.estimate
    }
    if not estimates:
        raise InputError("--trace", f"no case has an estimate: {reply.cases[0].reason}")
    write_atomically(path, json.dumps(chrome_trace(estimates)).encode() + b"\n")
