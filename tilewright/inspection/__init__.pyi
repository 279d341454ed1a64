from .api import Cases, read_given_cases
from .case_files import at_place, cases_in, check_cases_output, read_case, read_cases, save_cases
from .comparison import with_best, workload_keys
from .disk import OperatorFiles, read_operator
from .flags import typed_case
from .inspector import Inspector
from .operator import Signature, is_host_file
from .preparation import HostOptions, Prepared, defined_values, prepare
from .reply import CaseReport, Inspection, TensorBytes
from .request import InspectRequest
from .trace_file import check_trace_output, save_trace

__all__ = [
    "CaseReport",
    "Cases",
    "HostOptions",
    "InspectRequest",
    "Inspection",
    "Inspector",
    "OperatorFiles",
    "Prepared",
    "Signature",
    "TensorBytes",
    "at_place",
    "cases_in",
    "check_cases_output",
    "check_trace_output",
    "defined_values",
    "is_host_file",
    "prepare",
    "read_case",
    "read_cases",
    "read_given_cases",
    "read_operator",
    "save_cases",
    "save_trace",
    "typed_case",
    "with_best",
    "workload_keys",
]
