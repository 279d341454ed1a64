"""What the vendor prescribes for every operator."""

OPERATOR_FOLDERS = ("op_host", "op_kernel")
BLOCK_DIMS = range(1, 2**16)
"""The values of blockDim with which a kernel can be launched."""
