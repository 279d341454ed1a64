"""The cost model. It is pure and deterministic, with no web code and no global state.

The names in `__all__` are public, and each is loaded when it is first used. They are listed in
`__init__.pyi`. Every module of this package is private.
"""

from lazy_loader import attach_stub as _attach_stub

__getattr__, __dir__, __all__ = _attach_stub(__name__, __file__)
