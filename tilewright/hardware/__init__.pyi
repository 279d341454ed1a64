from .bench import Collected, Suite, check_unused, collect_runs, plan_suite, write_suite
from .capability import Capability, Figure, capability_of
from .operator_runs import OperatorSummaries
from .plot_files import check_plots_output
from .plots import write_plots
from .profile_file import check_profile_output
from .runs_file import read_all_runs, read_runs
from .trial_command import TrialCommand, is_live
from .tuning import Tuning
from .tuning_outputs import TuningOutputs
from .tuning_report import TuningReport, report_of

__all__ = [
    "Capability",
    "Collected",
    "Figure",
    "OperatorSummaries",
    "Suite",
    "TrialCommand",
    "Tuning",
    "TuningOutputs",
    "TuningReport",
    "capability_of",
    "check_plots_output",
    "check_profile_output",
    "check_unused",
    "collect_runs",
    "is_live",
    "plan_suite",
    "read_all_runs",
    "read_runs",
    "report_of",
    "write_plots",
    "write_suite",
]
