"""Operators that run on vector cores: formulas, row kernels and sums.

structures  the ways to split a view, each a tiling key with its own program
formulas    the steps from a shape to a tiling, which are evaluated here and printed for the host
fitting     the constants of those steps, and which keys are needed
kernel      a program as a class on TPipe and TQue
host        the steps as C++
implement   runs all of these in order
"""
