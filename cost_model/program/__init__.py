"""What the cores do, at the level of Ascend C calls.

Lowerings and the reader of source make programs. Pricing, the lint rules and the emitter read them.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
