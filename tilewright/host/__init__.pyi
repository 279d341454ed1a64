from .build import finished_build
from .definition import Attribute, OpDef, Parameter
from .edits import Edits
from .errors import HostBuildError
from .platform import library_workspace_bytes
from .process import HostLimits
from .program import HostProgram, build_host, number_at_run_time
from .sources import is_operator

__all__ = [
    "Attribute",
    "Edits",
    "HostBuildError",
    "HostLimits",
    "HostProgram",
    "OpDef",
    "Parameter",
    "build_host",
    "finished_build",
    "is_operator",
    "library_workspace_bytes",
    "number_at_run_time",
]
