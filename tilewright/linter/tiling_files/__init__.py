"""Tiling files: read their entries, check each with the rules, and save a tiling in one."""
