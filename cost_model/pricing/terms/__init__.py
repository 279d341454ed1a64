"""The six terms of the model, one in each file, and also the launch and the compute pipes.

They read only the traffic, and know nothing about operators.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
