"""The time of a kernel that was read from source, and where that time goes."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
