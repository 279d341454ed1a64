from .definition import Attribute, OpDef, Parameter
from .errors import HostBuildError
from .process import HostLimits
from .program import HostProgram, build_host
from .sources import is_operator

__all__ = [
    "Attribute",
    "HostBuildError",
    "HostLimits",
    "HostProgram",
    "OpDef",
    "Parameter",
    "build_host",
    "is_operator",
]
