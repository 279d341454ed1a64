from .json_input import check_values, parse_json
from .problems import Fault, Refusal, describe, faults_in, faults_of, printable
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
from .workload_files.reader import read_rows
from .workload_files.rows import Json, Row

__all__ = [
    "BROKEN_RECORD",
    "DEFAULT_ENCODING",
    "EMPTY_CELLS",
    "ENCODING_ADVICE",
    "TOTAL",
    "Fault",
    "Json",
    "Record",
    "Refusal",
    "Row",
    "Table",
    "check_values",
    "decoded",
    "describe",
    "faults_in",
    "faults_of",
    "fitted",
    "parse_json",
    "printable",
    "read_rows",
]
