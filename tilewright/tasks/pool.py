"""Worker processes that never outlive their work.

`concurrent.futures` cannot stop a busy worker, and does not say which item a dead worker had.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from tilewright.signals import postponed_signals

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_TICK_S = 0.25
_CLEAN_UP_S = 5.0
"""A worker that is told to stop gets this long to end the compiler or host program that it runs."""


def in_processes(
    work: Callable[[Item], Answer],
    items: Sequence[Item],
    count: int,
    method: str,
    name_of: Callable[[Item], str],
) -> Generator[Answer | None, None, None]:
    """The answers as they come, and None at short intervals between them.

    If the system allows no new process, the work is done in this one. Raises ChildProcessError if
    a worker dies, and whatever `work` raises.
    """
    waiting = deque(items)
    workers: dict[Connection, BaseProcess] = {}
    busy: dict[Any, Item] = {}

    def give_next(connection: Connection) -> None:
        if waiting:
            busy[connection] = waiting.popleft()
            with suppress(OSError):  # A dead worker is noticed when its answer is read.
                connection.send(busy[connection])

    try:
        with suppress(OSError):
            for _ in range(count):
                give_next(_start(work, method, workers))
        while busy:
            ready: list[Any] = wait(list(busy), _TICK_S)
            if not ready:
                yield None
            for connection in ready:
                item = busy.pop(connection)
                try:
                    answer, error = connection.recv()
                except (EOFError, OSError):
                    raise _death_of(workers[connection], name_of(item)) from None
                if error:
                    raise error
                give_next(connection)
                yield answer
    finally:
        _stop(workers)
    yield from map(work, waiting)


def _start(
    work: Callable[[Any], Any], method: str, workers: dict[Connection, BaseProcess]
) -> Connection:
    context: Any = multiprocessing.get_context(method)
    ours, theirs = multiprocessing.Pipe()
    process = context.Process(target=_serve, args=(work, theirs))
    with theirs, postponed_signals():
        process.start()
        workers[ours] = process
    return ours


def _stop(workers: dict[Connection, BaseProcess]) -> None:
    with postponed_signals():
        for process in workers.values():
            process.terminate()
        for connection, process in workers.items():
            process.join(_CLEAN_UP_S)
            process.kill()
            process.join()
            connection.close()


def _death_of(process: BaseProcess, name: str) -> ChildProcessError:
    process.join(_CLEAN_UP_S)
    status = process.exitcode or 0
    how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
    return ChildProcessError(
        f"{name} was not checked: its worker process {how}. If the machine ran out of memory, "
        "give a smaller number to --jobs"
    )


def _serve(work: Callable[[Any], Any], connection: Connection) -> None:
    """The parent handles Ctrl-C, and then sends SIGTERM."""
    signal.signal(signal.SIGINT, _ignore)
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    try:
        with suppress(EOFError, OSError):
            while True:
                connection.send(_answer(work, connection.recv()))
    finally:
        signal.signal(signal.SIGTERM, _ignore)


def _answer(work: Callable[[Any], Any], item: object) -> tuple[Any, Exception | None]:
    try:
        return work(item), None
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return None, error


def _ignore(*_: object) -> None:
    """Unlike SIG_IGN, the programs that a worker starts do not inherit it."""


def _leave(number: int, _: object) -> None:
    signal.signal(number, _ignore)
    raise SystemExit(128 + number)


def _leave_with_parent() -> None:
    """A parent that is killed cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
