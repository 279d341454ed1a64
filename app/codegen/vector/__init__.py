"""The plan's vector instructions as Ascend C calls."""
