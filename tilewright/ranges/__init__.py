"""An operator over shape ranges: its ranges file, the sampler, and the checks that lint runs."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
