from .case_files import at_place, check_cases_output, read_cases, save_cases
from .disk import read_operator
from .flags import typed_case
from .inspector import Inspector
from .operator import Signature
from .preparation import HostOptions, Prepared, defined_values, prepare
from .reply import CaseReport, Inspection, TensorBytes
from .request import InspectRequest

__all__ = [
    "CaseReport",
    "HostOptions",
    "InspectRequest",
    "Inspection",
    "Inspector",
    "Prepared",
    "Signature",
    "TensorBytes",
    "at_place",
    "check_cases_output",
    "defined_values",
    "prepare",
    "read_cases",
    "read_operator",
    "save_cases",
    "typed_case",
]
