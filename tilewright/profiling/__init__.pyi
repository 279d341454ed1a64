from .api import open_review
from .msprof import main_kernel
from .review import Kind, Summary

__all__ = ["Kind", "Summary", "main_kernel", "open_review"]
