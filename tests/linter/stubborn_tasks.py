"""A program with tasks that behave badly: `python stubborn_tasks.py BEHAVIOUR START_METHOD`."""

import os
import signal
import subprocess
import sys
from dataclasses import dataclass

from cost_model.errors import InputError
from tilewright.tasks import Runner, Task


@dataclass
class Stubborn(Task):
    behaviour: str
    number: int
    seconds = 10.0

    @property
    def name(self):
        return f"part {self.number}"

    def run(self, runner):
        if self.behaviour == "nests":
            return runner.results([Stubborn("answers", number) for number in range(2)])
        if self.behaviour == "dies" and self.number == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.behaviour == "refuses":
            raise InputError(self.name, "is refused")
        if self.behaviour in ("waits", "dies"):
            wait_for_a_child()
        return os.getpid()


def wait_for_a_child():
    """As for a compiler: the child has a process group of its own, so only its parent ends it."""
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, process_group=0)
    try:
        os.write(1, b"waiting\n")
        child.wait()
    finally:
        child.kill()
        child.wait()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    behaviour, method = sys.argv[1:]
    try:
        print(Runner(4, start_method=method).results([Stubborn(behaviour, n) for n in range(2)]))
    except (InputError, ChildProcessError, KeyboardInterrupt) as error:
        sys.exit(f"{type(error).__name__}: {error}")
