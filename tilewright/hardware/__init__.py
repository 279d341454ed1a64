"""Close the loop with the user's card: benchmarks, their runs, and tuning. Command line only."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
