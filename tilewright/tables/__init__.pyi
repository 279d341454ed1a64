from .reply import shape_table

__all__ = ["shape_table"]
