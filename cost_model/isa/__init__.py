"""Each Ascend C call, defined once. Lowering, reading, pricing and printing look it up here."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
