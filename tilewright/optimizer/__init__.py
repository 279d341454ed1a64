"""Search the constants of a user's operator for the values that make its cases fastest."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
