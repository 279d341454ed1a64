from .job import Job
from .operator import Options
from .reply import Optimization, Trial

__all__ = ["Job", "Optimization", "Options", "Trial"]
