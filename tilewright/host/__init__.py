"""Compile an operator's host code and run it.

This runs the user's program, so it is done only if the user asks for it.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
