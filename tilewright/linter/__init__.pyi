from .analysis.case_run import CaseRun
from .baseline import check_baseline_output, write_baseline
from .config import Config, parse_values
from .discovery import Batch, OperatorSearch, find_batches
from .expressions import Expression, Lookup, names_in
from .findings import (
    SEVERITIES,
    CopyCall,
    Coverage,
    Finding,
    Gap,
    LintReport,
    RangeCoverage,
    Severity,
    UbBudget,
)
from .fixes import fix_diff, is_fixable
from .linter import lint_on_chip, merged, plan_files
from .operators import RANGES_NAMES, is_ranges_file, operator_above, ranges_files
from .output.github import as_github
from .output.sarif import as_sarif
from .plans import Plan, plan_of, reports_of, tasks_of
from .positions import Lines
from .reading import file_finding, read_file
from .request import LintRequest
from .rule_names import rule_name
from .rules import RULES
from .run import (
    FAILING_SEVERITIES,
    Check,
    Outcome,
    check_batch,
    chip_of,
    fixed,
    outcome_of,
    plan_batch,
    saved,
    with_own_chip,
)
from .selection import DEFAULT_MIN_SAVING_PERCENT, UNCHECKED, UNREADABLE
from .source.includes import SOURCE_SUFFIXES, read_sources
from .source.linter import Findings
from .source.summary import SourceTotals
from .source.texts import build_texts, texts_of
from .tiling_files.entries import Defaults
from .tiling_files.save import check_save, save_tiling
from .tilings.cube import CubeTiling
from .tilings.document import DocumentError, Node, read_documents
from .tilings.issue import Issue, unreadable
from .tilings.names import is_json, is_tiling_file
from .tilings.places import Places
from .values import (
    Given,
    Values,
    candidates,
    derived_values,
    is_expression,
    sample_range,
)

__all__ = [
    "DEFAULT_MIN_SAVING_PERCENT",
    "FAILING_SEVERITIES",
    "RANGES_NAMES",
    "RULES",
    "SEVERITIES",
    "SOURCE_SUFFIXES",
    "UNCHECKED",
    "UNREADABLE",
    "Batch",
    "CaseRun",
    "Check",
    "Config",
    "CopyCall",
    "Coverage",
    "CubeTiling",
    "Defaults",
    "DocumentError",
    "Expression",
    "Finding",
    "Findings",
    "Gap",
    "Given",
    "Issue",
    "Lines",
    "LintReport",
    "LintRequest",
    "Lookup",
    "Node",
    "OperatorSearch",
    "Outcome",
    "Places",
    "Plan",
    "RangeCoverage",
    "Severity",
    "SourceTotals",
    "UbBudget",
    "Values",
    "as_github",
    "as_sarif",
    "build_texts",
    "candidates",
    "check_baseline_output",
    "check_batch",
    "check_save",
    "chip_of",
    "derived_values",
    "file_finding",
    "find_batches",
    "fix_diff",
    "fixed",
    "is_expression",
    "is_fixable",
    "is_json",
    "is_ranges_file",
    "is_tiling_file",
    "lint_on_chip",
    "merged",
    "names_in",
    "operator_above",
    "outcome_of",
    "parse_values",
    "plan_batch",
    "plan_files",
    "plan_of",
    "ranges_files",
    "read_documents",
    "read_file",
    "read_sources",
    "reports_of",
    "rule_name",
    "sample_range",
    "save_tiling",
    "saved",
    "tasks_of",
    "texts_of",
    "unreadable",
    "with_own_chip",
    "write_baseline",
]
