from .baseline import check_baseline_output, write_baseline
from .config import Config, parse_values
from .discovery import Batch, find_batches
from .findings import Finding, LintReport, SourceFile, UbBudget
from .fixes import is_fixable, unified_diff
from .linter import merged
from .output.github import as_github
from .output.sarif import as_sarif
from .positions import Lines
from .reading import file_finding
from .request import LintRequest
from .rule_names import rule_name
from .rules import RULES
from .run import Check, Outcome, check_batch, fixed, lint_batch, saved
from .selection import UNREADABLE
from .tiling_files.save import check_save, save_tiling
from .tilings.names import is_tiling_file
from .values import candidates

__all__ = [
    "RULES",
    "UNREADABLE",
    "Batch",
    "Check",
    "Config",
    "Finding",
    "Lines",
    "LintReport",
    "LintRequest",
    "Outcome",
    "SourceFile",
    "UbBudget",
    "as_github",
    "as_sarif",
    "candidates",
    "check_baseline_output",
    "check_batch",
    "check_save",
    "file_finding",
    "find_batches",
    "fixed",
    "is_fixable",
    "is_tiling_file",
    "lint_batch",
    "merged",
    "parse_values",
    "rule_name",
    "save_tiling",
    "saved",
    "unified_diff",
    "write_baseline",
]
