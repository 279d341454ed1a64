"""Compile an operator's host code and run it. This runs the user's program, so only on request."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
