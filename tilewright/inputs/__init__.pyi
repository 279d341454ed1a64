from .chips import ChipLike, is_profile_file, read_chip
from .json_input import check_values, parse_json
from .paths import Paths, read_paths
from .problems import Refusal, describe, file_errors, printable
from .source_file import SourceFile
from .table_reader import (
    BROKEN_RECORD,
    DEFAULT_ENCODING,
    EMPTY_CELLS,
    ENCODING_ADVICE,
    TOTAL,
    Record,
    Table,
    decoded,
    fitted,
)
from .text import as_text, read_input, text_of
from .values import has_range, is_literal, value_parts
from .workload_files.reader import read_rows
from .workload_files.rows import Json, Row

__all__ = [
    "BROKEN_RECORD",
    "DEFAULT_ENCODING",
    "EMPTY_CELLS",
    "ENCODING_ADVICE",
    "TOTAL",
    "ChipLike",
    "Json",
    "Paths",
    "Record",
    "Refusal",
    "Row",
    "SourceFile",
    "Table",
    "as_text",
    "check_values",
    "decoded",
    "describe",
    "file_errors",
    "fitted",
    "has_range",
    "is_literal",
    "is_profile_file",
    "parse_json",
    "printable",
    "read_chip",
    "read_input",
    "read_paths",
    "read_rows",
    "text_of",
    "value_parts",
]
