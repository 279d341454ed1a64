"""A matmul with a dynamic m, on the cube cores.

plans      the few rows of numbers from which the host computes a tiling for any m
implement  the kernel class and the tiling function
"""
