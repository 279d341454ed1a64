from .binding import TILING, Binding, Entry, GmArgument, member_name
from .doubt import Doubt, Reach
from .front.preprocessor import PRELUDE
from .front.sources import Sources
from .gaps import DATA, Gap
from .launch import CoreRun, Division, Launch, Scalar, Site
from .limits import MAX_BISECTIONS, MAX_FILE_CHARACTERS, MAX_UNIT_TOKENS, MAX_VALUE_SETS, UNIT_STEPS
from .nodes import (
    Access,
    Argument,
    HeldPlace,
    Read,
    ReadAllocate,
    ReadCompute,
    ReadCopy,
    ReadMatmul,
    ReadMmad,
    ReadRegisters,
    ReadSync,
    RegisterMove,
)
from .trace import Fence, Guard, Guards, Keep, Meet, Mutex, Release, Resume, Skip, Step, Unseen
from .units import Project

__all__ = [
    "DATA",
    "MAX_BISECTIONS",
    "MAX_FILE_CHARACTERS",
    "MAX_UNIT_TOKENS",
    "MAX_VALUE_SETS",
    "PRELUDE",
    "TILING",
    "UNIT_STEPS",
    "Access",
    "Argument",
    "Binding",
    "CoreRun",
    "Division",
    "Doubt",
    "Entry",
    "Fence",
    "Gap",
    "GmArgument",
    "Guard",
    "Guards",
    "HeldPlace",
    "Keep",
    "Launch",
    "Meet",
    "Mutex",
    "Project",
    "Reach",
    "Read",
    "ReadAllocate",
    "ReadCompute",
    "ReadCopy",
    "ReadMatmul",
    "ReadMmad",
    "ReadRegisters",
    "ReadSync",
    "RegisterMove",
    "Release",
    "Resume",
    "Scalar",
    "Site",
    "Skip",
    "Sources",
    "Step",
    "Unseen",
    "member_name",
]
