"""A custom operator for ranges of shapes: op_host, op_kernel, a PyTorch binding and a test.

identifiers     which of the user's names are safe to use in source code
ranges          the shapes and types that the operator takes
signature       its tensors and attributes
implementation  what each kind of kernel adds to the files that all operators have
vector          formulas, row kernels and sums
cube            a matmul with a dynamic m
project         all the files
"""
