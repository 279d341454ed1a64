from .answer import answer_lint
from .baseline import check_baseline_output
from .config import Config, parse_values
from .discovery import Batch, find_batches
from .findings import LintReport, SourceFile
from .linter import lint_files, merged
from .output import endings
from .reading import file_finding
from .request import LintRequest
from .rule_names import rule_name
from .rules import RULES
from .run import Check, check_batch, fixed, saved
from .selection import OVERALL, Selection
from .tiling_files.save import check_save, save_tiling
from .tilings.names import is_tiling_file
from .values import candidates

__all__ = [
    "OVERALL",
    "RULES",
    "Batch",
    "Check",
    "Config",
    "LintReport",
    "LintRequest",
    "Selection",
    "SourceFile",
    "answer_lint",
    "candidates",
    "check_baseline_output",
    "check_batch",
    "check_save",
    "endings",
    "file_finding",
    "find_batches",
    "fixed",
    "is_tiling_file",
    "lint_files",
    "merged",
    "parse_values",
    "rule_name",
    "save_tiling",
    "saved",
]
