"""Work with the user's card: benchmarks, their runs, and tuning. Only the command line uses it."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
