from .check import OperatorLinter
from .file import RangesFile
from .sources import operator_search
from .starter import starter_file
from .task import OperatorTask

__all__ = ["OperatorLinter", "OperatorTask", "RangesFile", "operator_search", "starter_file"]
