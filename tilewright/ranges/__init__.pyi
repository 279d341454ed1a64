from .check import OperatorLinter
from .sources import operator_search
from .starter import starter_file

__all__ = ["OperatorLinter", "operator_search", "starter_file"]
