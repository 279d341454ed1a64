from . import alignment, bank_conflicts, gm_bandwidth, instructions, l2

__all__ = ["alignment", "bank_conflicts", "gm_bandwidth", "instructions", "l2"]
