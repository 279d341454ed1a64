"""Tell a tiling file by its name."""

TILING_SUFFIXES = (".tiling.json", ".tiling.yaml", ".tiling.yml")
"""What a search of a directory picks up."""


def is_json(path: str) -> bool:
    return path.lower().endswith(".json")


def is_tiling_file(path: str) -> bool:
    """Any JSON or YAML file is read as a tiling file when it is named outright."""
    return path.lower().endswith((".json", ".yaml", ".yml"))
