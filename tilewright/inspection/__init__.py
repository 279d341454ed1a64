"""Inspect an operator: from its files and cases to what its kernel does in each case."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
