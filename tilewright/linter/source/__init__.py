"""Lint Ascend C source: run the rules on each kernel that the reader finds."""
