"""The one definition of each descriptor, which checks, traces, snippets and docs all read."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
