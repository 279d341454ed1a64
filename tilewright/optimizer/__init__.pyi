from .diffs import check_diff_output
from .job import Job
from .operator import Options
from .reply import Optimization, Trial

__all__ = ["Job", "Optimization", "Options", "Trial", "check_diff_output"]
