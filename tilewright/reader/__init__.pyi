from .binding import TILING, Binding, Entry, GmArgument, member_name
from .doubt import Doubt, Reach
from .front.preprocessor import PRELUDE
from .front.sources import Sources
from .gaps import Gap
from .launch import CoreRun, Division, Launch, Scalar, Site
from .limits import MAX_BISECTIONS, MAX_FILE_CHARACTERS, MAX_UNIT_TOKENS, MAX_VALUE_SETS, UNIT_STEPS
from .nodes import (
    Access,
    Argument,
    Read,
    ReadAllocate,
    ReadCompute,
    ReadCopy,
    ReadRegisters,
    ReadSync,
    RegisterMove,
)
from .units import Project

__all__ = [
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
    "Gap",
    "GmArgument",
    "Launch",
    "Project",
    "Reach",
    "Read",
    "ReadAllocate",
    "ReadCompute",
    "ReadCopy",
    "ReadRegisters",
    "ReadSync",
    "RegisterMove",
    "Scalar",
    "Site",
    "Sources",
    "member_name",
]
