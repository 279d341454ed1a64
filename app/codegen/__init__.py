"""Source code from a kernel plan."""
