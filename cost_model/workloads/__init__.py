"""The operators. Each file or folder holds a request type, its space, lowering and reference."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
