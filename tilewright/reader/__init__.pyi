from .binding import TILING, Binding, Entry, GmArgument, Scalar, member_name
from .cuts import CutUse
from .doubt import Doubt, Reach
from .front import PRELUDE
from .front.build import compiler_macros
from .front.constants import Integer, ValueOf, constant
from .front.options import (
    AUTO_SYNC,
    CMAKE_FILE,
    MENTIONS_AUTO_SYNC,
    REPOSITORY_FILE,
    build_files_for,
    is_build_file,
)
from .front.sources import Sources
from .gaps import DATA, ReadGap
from .launch import CoreRun, Division, Launch, Site
from .limits import (
    MAX_BISECTIONS,
    MAX_FILE_CHARACTERS,
    MAX_QUEUE_BUFFERS,
    MAX_UNIT_TOKENS,
    MAX_VALUE_SETS,
    PATH_TRIPS,
    UNIT_STEPS,
)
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
    "AUTO_SYNC",
    "CMAKE_FILE",
    "DATA",
    "MAX_BISECTIONS",
    "MAX_FILE_CHARACTERS",
    "MAX_QUEUE_BUFFERS",
    "MAX_UNIT_TOKENS",
    "MAX_VALUE_SETS",
    "MENTIONS_AUTO_SYNC",
    "PATH_TRIPS",
    "PRELUDE",
    "REPOSITORY_FILE",
    "TILING",
    "UNIT_STEPS",
    "Access",
    "Argument",
    "Binding",
    "CoreRun",
    "CutUse",
    "Division",
    "Doubt",
    "Entry",
    "Fence",
    "GmArgument",
    "Guard",
    "Guards",
    "HeldPlace",
    "Integer",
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
    "ReadGap",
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
    "ValueOf",
    "build_files_for",
    "compiler_macros",
    "constant",
    "is_build_file",
    "member_name",
]
