"""Tell a tiling file by its name."""

from tilewright.linter.operators import is_ranges_file
from tilewright.reader import is_build_file

TILING_SUFFIXES = (".tiling.json", ".tiling.yaml", ".tiling.yml")
"""What a search of a directory picks up."""


def is_json(path: str) -> bool:
    return path.lower().endswith(".json")


def is_tiling_file(path: str) -> bool:
    """Any other JSON or YAML file is read as a tiling file when it is named outright."""
    is_data = path.lower().endswith((".json", ".yaml", ".yml"))
    return is_data and not (is_ranges_file(path) or is_build_file(path))
