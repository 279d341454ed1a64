"""Check an operator for ranges of shapes: its ranges file, the sampler, and the checks of lint."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
