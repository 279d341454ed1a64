"""What the model refuses as too large. The other limits are in `tilewright.limits`."""

MAX_FAULTS = 20
MAX_RANK = 8
MAX_ELEMENTS = 2**40
MAX_SCORES = 2**56
"""The limit on batch x heads x q_len x kv_len of attention."""
MAX_CAT_INPUTS = 1024
MAX_GROUPS = 4096
MAX_LISTED_GROUPS = 8
MAX_LISTED_COPIES = 10_000
MAX_PASSES = 1_000_000
MAX_FORMULA_CHARACTERS = 2000
MAX_EPILOGUE_CHARACTERS = 1000
MAX_FORMULA_DEPTH = 64
MAX_FORMULA_OPERANDS = 32
MAX_TRACE_PIECES = 1_000_000
MAX_FORMULA_OPERATIONS = 256
MAX_BUFFERS = 8
MAX_GENERATED_BUFFERS = 5
"""Of 8 event IDs, two belong to the vendor's library and one is for copies outside the queues."""
MAX_LOCAL_OFFSETS = 512
MAX_SETTING = 2**20
"""For a tiling's cores, splits, slices, strides and matmul blocks."""
