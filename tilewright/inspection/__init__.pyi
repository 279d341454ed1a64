from .case_files import at_place, check_cases_output, read_cases, save_cases
from .disk import read_operator
from .flags import typed_case
from .preparation import HostOptions, Prepared, prepare
from .reply import CaseReport, Inspection, TensorBytes
from .request import InspectRequest

__all__ = [
    "CaseReport",
    "HostOptions",
    "InspectRequest",
    "Inspection",
    "Prepared",
    "TensorBytes",
    "at_place",
    "check_cases_output",
    "prepare",
    "read_cases",
    "read_operator",
    "save_cases",
    "typed_case",
]
