"""Each Ascend C call, defined once. Lowering, reading, pricing and printing look it up here."""

from cost_model.isa.descriptors import apis, cube, transfers
from cost_model.isa.descriptors.apis import APIS, Api, find_api
from cost_model.isa.descriptors.cube import QUANT_MODES, QUANT_MODES_OF_C310, SIGNED_OUTPUT_BIT
from cost_model.isa.descriptors.fields import Field, Struct
from cost_model.isa.descriptors.transfers import (
    DN2NZ_PARAMS,
    LOOP_MODE_LEVELS,
    LOOP_MODE_PARAMS,
    MAX_BURSTS,
    MAX_NDDMA_RANK,
    MAX_PAD_BYTES,
    ND2NZ_PARAMS,
    SLICE_INFO,
    STL_DESCRIPTOR,
    U16,
    U20,
    U40,
)
from cost_model.isa.instructions import (
    BLOCKS_PER_REPEAT,
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    MAX_REPEATS,
    REPEAT_BYTES,
    Instruction,
    Pipe,
    find_instruction,
    instruction,
    instruction_for,
    library_call,
)
from cost_model.isa.literals import c_type, literal, moved_dtype
from cost_model.isa.memories import ALIGNMENT_BYTES, Memory, capacity_bytes, fractal_granule

__all__ = [
    "ALIGNMENT_BYTES",
    "APIS",
    "BLOCKS_PER_REPEAT",
    "DN2NZ_PARAMS",
    "FRACTAL_BYTES",
    "FRACTAL_ROWS",
    "LOOP_MODE_LEVELS",
    "LOOP_MODE_PARAMS",
    "MAX_BURSTS",
    "MAX_NDDMA_RANK",
    "MAX_PAD_BYTES",
    "MAX_REPEATS",
    "ND2NZ_PARAMS",
    "QUANT_MODES",
    "QUANT_MODES_OF_C310",
    "REPEAT_BYTES",
    "SIGNED_OUTPUT_BIT",
    "SLICE_INFO",
    "STL_DESCRIPTOR",
    "U16",
    "U20",
    "U40",
    "Api",
    "Field",
    "Instruction",
    "Memory",
    "Pipe",
    "Struct",
    "apis",
    "c_type",
    "capacity_bytes",
    "cube",
    "find_api",
    "find_instruction",
    "fractal_granule",
    "instruction",
    "instruction_for",
    "library_call",
    "literal",
    "moved_dtype",
    "transfers",
]
