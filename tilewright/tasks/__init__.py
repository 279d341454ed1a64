"""Run independent pieces of work: from a cache, in this process, or in several processes."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
