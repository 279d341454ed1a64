"""Read what msprof wrote, and say which kernels a better tiling would speed up."""
