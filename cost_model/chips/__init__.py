"""Chips as data: one file per part, one per architecture."""

from cost_model.chips.catalog import all_chips, find_chip
from cost_model.chips.schema import Architecture, Chip

__all__ = ["Architecture", "Chip", "all_chips", "find_chip"]
