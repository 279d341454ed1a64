"""The six terms of the model, one per file, beside the launch and the compute pipes.

They read traffic and know nothing of operators.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
