"""Let a piece of work clean up before a signal ends the process."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator, Sized
from contextlib import contextmanager

_ENDING = [each for each in signal.Signals if each.name in ("SIGHUP", "SIGINT", "SIGTERM")]


@contextmanager
def postponed_signals() -> Iterator[Sized]:
    """Delay Ctrl-C, SIGTERM and SIGHUP until the block ends. Yield the signals received so far."""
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
            # The default action does not end the first process of a container.
            if usual[number] == signal.SIG_DFL:
                raise SystemExit(128 + number)
