"""Decide where each task runs. The results are the same wherever that is."""

from __future__ import annotations

import sys
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel

from cost_model.errors import InputError

if TYPE_CHECKING:
    from tilewright.tasks.results import ResultCache

Result = TypeVar("Result")
_Finished = Generator[tuple[int, Any], None, None]
"""The index and the outcome of each task, as it ends."""

_WORTH_WORKERS_S = {"fork": 0.5, "spawn": 3.0}
"""Less work than this is done without workers. A worker that is spawned imports everything."""
_SHORT_TASK_S = 0.3
"""A shorter task runs before any worker starts, so that forked workers share what it loaded."""
_MEASURED_S = 0.2
"""After this much work, the time that it took corrects the guesses for the other tasks."""
_IMPORTS_S = 1.0
"""The first task also pays for the imports, so this much of its time is not counted."""
_CHUNK_S = 0.05


class Task(ABC, Generic[Result]):
    """One piece of work. It must be possible to pickle it and its result."""

    stored_as: type[BaseModel] | None = None
    """The type of its result, if that may be cached."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What it works on, for messages."""

    @property
    @abstractmethod
    def seconds(self) -> float:
        """A rough guess of its CPU time, above 0."""

    def key(self) -> object:
        """Everything that the result depends on, or None if that is not known.

        It is asked before the task runs to find a result, and after it to store one.
        """
        return None

    @abstractmethod
    def run(self, runner: Runner) -> Result:
        """`runner` is for tasks of its own."""


class Progress:
    """It is told how the work advances. This one shows nothing."""

    def expect(self, count: int) -> None:
        """That many more tasks must run."""

    def advance(self, count: int) -> None:
        """That many tasks have ended. It is also called with 0, while workers are busy."""

    def close(self) -> None:
        """The work has ended, or has failed."""


@dataclass(frozen=True)
class Runner:
    jobs: int = 1
    """The most processes that work at the same time."""
    cache: ResultCache | None = None
    progress: Progress = field(default_factory=Progress)
    start_method: str | None = None
    """`fork` or `spawn`. By default, workers are forked where that is safe."""

    def results(self, tasks: Sequence[Task[Result]]) -> list[Result]:
        """In the order of the tasks. Raises the InputError of the first task that has one."""
        results = []
        for outcome in self.outcomes(tasks):
            if isinstance(outcome, InputError):
                raise outcome
            results.append(outcome)
        return results

    def outcomes(self, tasks: Sequence[Task[Result]]) -> list[Result | InputError]:
        outcomes: list[Any] = [self._cached(task) for task in tasks]
        missing = [index for index, outcome in enumerate(outcomes) if outcome is None]
        if missing:
            self.progress.expect(len(missing))
        with closing(self._run(tasks, missing)) as finished:
            for index, outcome in finished:
                outcomes[index] = outcome
                self.progress.advance(1)
        return outcomes

    def _cached(self, task: Task[Any]) -> BaseModel | None:
        if self.cache and task.stored_as:
            return self.cache.find(task.key(), task.stored_as)
        return None

    def _outcome(self, task: Task[Any]) -> Any:
        try:
            result = task.run(self)
        except InputError as error:
            return error
        if self.cache and task.stored_as and (key := task.key()) is not None:
            self.cache.store(key, result)
        return result

    def _run(self, tasks: Sequence[Task[Any]], indices: list[int]) -> _Finished:
        """Work in this process, from the shortest task up, until workers would be faster."""
        if self.jobs == 1 or len(indices) < 2:
            yield from ((index, self._outcome(tasks[index])) for index in indices)
            return
        guess_s = {index: tasks[index].seconds for index in indices}
        waiting, left_s = deque(sorted(indices, key=guess_s.__getitem__)), sum(guess_s.values())
        method = self.start_method or _safe_start_method()
        spent_s = guessed_s = 0.0
        while waiting:
            is_first = len(waiting) == len(indices)
            scale = spent_s / guessed_s if spent_s > _MEASURED_S else 1.0
            waits = is_first and guess_s[waiting[0]] < _SHORT_TASK_S
            if len(waiting) > 1 and not waits and scale * left_s > _WORTH_WORKERS_S[method]:
                chunks = _chunks({index: scale * guess_s[index] for index in reversed(waiting)})
                yield from self._in_workers(tasks, chunks, method)
                return
            index, started_s = waiting.popleft(), time.process_time()
            yield index, self._outcome(tasks[index])
            left_s -= guess_s[index]
            if (took_s := time.process_time() - started_s - is_first * _IMPORTS_S) > 0:
                spent_s, guessed_s = spent_s + took_s, guessed_s + guess_s[index]

    def _in_workers(
        self, tasks: Sequence[Task[Any]], chunks: list[list[int]], method: str
    ) -> _Finished:
        """If there are fewer chunks than jobs, each worker may start workers of its own."""
        from tilewright.tasks.pool import in_processes

        count = min(self.jobs, len(chunks))
        inner = replace(self, jobs=self.jobs // count, progress=Progress(), start_method=method)
        work = partial(_outcomes_of, inner, tasks)
        answers = in_processes(work, chunks, count, method, lambda chunk: tasks[chunk[0]].name)
        with closing(answers):
            for answer in answers:
                if answer is None:
                    self.progress.advance(0)
                yield from answer or ()


SERIAL = Runner()
"""It starts no process, and reads and writes no file."""


def _outcomes_of(
    runner: Runner, tasks: Sequence[Task[Any]], chunk: list[int]
) -> list[tuple[int, Any]]:
    return [(index, runner._outcome(tasks[index])) for index in chunk]


def _chunks(seconds: dict[int, float]) -> list[list[int]]:
    """Very short tasks go to a worker together."""
    chunks: list[list[int]] = []
    filled_s = _CHUNK_S
    for index, each_s in seconds.items():
        if filled_s >= _CHUNK_S:
            chunks.append([])
            filled_s = 0.0
        chunks[-1].append(index)
        filled_s += each_s
    return chunks


def _safe_start_method() -> str:
    """A forked process would inherit the locks that other threads hold."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
