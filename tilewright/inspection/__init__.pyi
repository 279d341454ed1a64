from .api import inspect_path
from .case_files import read_cases

__all__ = ["inspect_path", "read_cases"]
