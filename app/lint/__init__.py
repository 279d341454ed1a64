"""The linter, for tiling files and for kernel source."""
