from .project import completed_tiling, generate_project
from .request import KernelProject, KernelRequest
from .save import check_header_output, check_project_output, save_project

__all__ = [
    "KernelProject",
    "KernelRequest",
    "check_header_output",
    "check_project_output",
    "completed_tiling",
    "generate_project",
    "save_project",
]
