from .keys import key_of
from .machine import processors
from .results import ResultCache
from .runner import SERIAL, Progress, Runner, Task

__all__ = ["SERIAL", "Progress", "ResultCache", "Runner", "Task", "key_of", "processors"]
