from .msprof import main_kernel
from .review import Kind, Review, Summary

__all__ = ["Kind", "Review", "Summary", "main_kernel"]
