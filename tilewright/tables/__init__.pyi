from .ranges import RangedWorkload, Sizes, op_of

__all__ = ["RangedWorkload", "Sizes", "op_of"]
