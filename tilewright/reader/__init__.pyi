from .events import (
    Access,
    Allocation,
    Argument,
    Copy,
    CoreRun,
    Division,
    Doubt,
    Event,
    Feature,
    Launch,
    Operand,
    Reach,
    Region,
    Scalar,
    Vector,
)
from .front.sources import Sources
from .front.tokens import Span
from .limits import MAX_BISECTIONS, MAX_FILE_CHARACTERS, MAX_UNIT_TOKENS, MAX_VALUE_SETS, UNIT_STEPS
from .units import Project

__all__ = [
    "MAX_BISECTIONS",
    "MAX_FILE_CHARACTERS",
    "MAX_UNIT_TOKENS",
    "MAX_VALUE_SETS",
    "UNIT_STEPS",
    "Access",
    "Allocation",
    "Argument",
    "Copy",
    "CoreRun",
    "Division",
    "Doubt",
    "Event",
    "Feature",
    "Launch",
    "Operand",
    "Project",
    "Reach",
    "Region",
    "Scalar",
    "Sources",
    "Span",
    "Vector",
]
