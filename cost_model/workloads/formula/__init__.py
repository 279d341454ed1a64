"""Operators that are formulas: parsed, turned into vector instructions, scheduled and sized."""
