from .definition import Attribute, OpDef, Parameter
from .errors import HostBuildError
from .platform import library_workspace_bytes
from .process import HostLimits
from .program import HostProgram, build_host
from .sources import is_operator, suits_architecture

__all__ = [
    "Attribute",
    "HostBuildError",
    "HostLimits",
    "HostProgram",
    "OpDef",
    "Parameter",
    "build_host",
    "is_operator",
    "library_workspace_bytes",
    "suits_architecture",
]
