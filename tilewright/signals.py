"""Let a piece of work clean up before a signal ends the process."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator, Sized
from contextlib import contextmanager

_ENDING = [each for each in signal.Signals if each.name in ("SIGHUP", "SIGINT", "SIGTERM")]


@contextmanager
def postponed_signals() -> Iterator[Sized]:
    """Ctrl-C, SIGTERM and SIGHUP take effect when the block ends. Gives those received so far."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    usual = {
        int(each): signal.signal(each, lambda number, _: received.append(number))
        for each in _ENDING
        if is_main and signal.getsignal(each) not in (signal.SIG_IGN, None)
    }
    try:
        yield received
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)
            if usual[number] == signal.SIG_DFL:  # It does not end a container's first process.
                raise SystemExit(128 + number)
