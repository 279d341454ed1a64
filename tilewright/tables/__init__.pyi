from .fitting import times_us
from .ranges import RangedWorkload, Sizes, op_of

__all__ = ["RangedWorkload", "Sizes", "op_of", "times_us"]
