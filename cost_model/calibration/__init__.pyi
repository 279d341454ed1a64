from .fitting import LoweredRun, SourceCase, chip_parameters, fit
from .runs import Measured, Run, SourceRun
from .user_design import most_informative, sensitivities
from .user_fit import Calibration, fit_profile
from .user_runs import case_of, is_on

__all__ = [
    "Calibration",
    "LoweredRun",
    "Measured",
    "Run",
    "SourceCase",
    "SourceRun",
    "case_of",
    "chip_parameters",
    "fit",
    "fit_profile",
    "is_on",
    "most_informative",
    "sensitivities",
]
