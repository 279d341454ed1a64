from .copies import PlanReply, plan_copy
from .emitter.api import generate
from .emitter.request import KernelProject
from .inspection.api import inspect
from .inspection.reply import Inspection
from .lint_api import lint
from .linter.findings import LintReport
from .model import (
    Chip,
    Estimate,
    InputError,
    Recommendation,
    Tiling,
    TilingError,
    estimate,
    recommend,
)
from .optimizer.api import optimize
from .optimizer.reply import Optimization
from .profiling.api import ProfileReview, review
from .tables.api import table
from .tables.reply import ShapeTable

__all__ = [
    "Chip",
    "Estimate",
    "InputError",
    "Inspection",
    "KernelProject",
    "LintReport",
    "Optimization",
    "PlanReply",
    "ProfileReview",
    "Recommendation",
    "ShapeTable",
    "Tiling",
    "TilingError",
    "estimate",
    "generate",
    "inspect",
    "lint",
    "optimize",
    "plan_copy",
    "recommend",
    "review",
    "table",
]
