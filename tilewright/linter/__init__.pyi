from .analysis.case_run import CaseRun
from .baseline import check_baseline_output, write_baseline
from .config import Config, parse_values
from .discovery import Batch, find_batches
from .findings import Coverage, Finding, LintReport, SourceFile, UbBudget
from .fixes import is_fixable, unified_diff
from .linter import merged
from .output.github import as_github
from .output.sarif import as_sarif
from .positions import Lines
from .reading import file_finding, read_file
from .request import LintRequest
from .rule_names import rule_name
from .rules import RULES
from .run import Check, Outcome, check_batch, fixed, lint_batch, saved
from .selection import DEFAULT_MIN_SAVING_PERCENT, UNREADABLE
from .source.includes import SOURCE_SUFFIXES, read_sources
from .source.linter import Findings, texts_of
from .source.summary import Summary
from .tiling_files.save import check_save, save_tiling
from .tilings.names import is_tiling_file
from .values import Given, Values, candidates

__all__ = [
    "DEFAULT_MIN_SAVING_PERCENT",
    "RULES",
    "SOURCE_SUFFIXES",
    "UNREADABLE",
    "Batch",
    "CaseRun",
    "Check",
    "Config",
    "Coverage",
    "Finding",
    "Findings",
    "Given",
    "Lines",
    "LintReport",
    "LintRequest",
    "Outcome",
    "SourceFile",
    "Summary",
    "UbBudget",
    "Values",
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
    "read_file",
    "read_sources",
    "rule_name",
    "save_tiling",
    "saved",
    "texts_of",
    "unified_diff",
    "write_baseline",
]
