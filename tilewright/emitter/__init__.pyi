from .project import answer_kernel, generate_project
from .request import KernelProject, KernelRequest
from .save import check_header_output, check_project_output, save_project

__all__ = [
    "KernelProject",
    "KernelRequest",
    "answer_kernel",
    "check_header_output",
    "check_project_output",
    "generate_project",
    "save_project",
]
