"""A check as tasks that can run in any order, and the way to make one report of their results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from tilewright.linter.findings import LintReport
from tilewright.tasks import Runner, Task


class Plan(NamedTuple):
    tasks: Sequence[Task[Any]]
    finish: Callable[[list[Any]], LintReport]
    """It gets the results in the order of the tasks."""

    def run(self, runner: Runner) -> LintReport:
        return self.finish(runner.results(self.tasks))


def plan_of(task: Task[LintReport]) -> Plan:
    return Plan([task], lambda results: results[0])


def tasks_of(plans: Sequence[Plan]) -> list[Task[Any]]:
    return [task for plan in plans for task in plan.tasks]


def reports_of(plans: Sequence[Plan], results: list[Any]) -> list[LintReport]:
    """One for each plan, from the results of `tasks_of(plans)`."""
    rest = iter(results)
    return [plan.finish(list(islice(rest, len(plan.tasks)))) for plan in plans]
