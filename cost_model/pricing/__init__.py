"""From a program to a time: its traffic, the six terms, and their total."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
