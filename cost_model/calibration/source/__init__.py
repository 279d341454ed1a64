"""The second stage of the fit: kernels whose source is public, and was read."""
