"""Lint Ascend C kernel source: parse it, evaluate it to events, and let the rules read those."""
