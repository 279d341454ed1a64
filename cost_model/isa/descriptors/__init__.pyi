from . import apis, cube, transfers

__all__ = ["apis", "cube", "transfers"]
