from .api import open_review
from .msprof import main_kernel
from .review import Kind, ReviewSummary

__all__ = ["Kind", "ReviewSummary", "main_kernel", "open_review"]
