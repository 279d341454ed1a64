"""Copy descriptors and their limits, and the planner.

`cost_model.copies.tracer` lists and executes calls, and `cost_model.copies.answers` serves
requests.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
