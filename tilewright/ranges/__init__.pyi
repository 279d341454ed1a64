from .check import OperatorLinter
from .file import RangesFile
from .sources import operator_search
from .starter import starter_file

__all__ = ["OperatorLinter", "RangesFile", "operator_search", "starter_file"]
