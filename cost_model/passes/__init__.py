"""The passes over a program: splitting at limits, placement, synchronisation and legality."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
