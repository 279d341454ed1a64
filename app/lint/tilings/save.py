"""Write a tiling file."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from app.files import write_atomically
from app.lint.tilings.names import TILING_SUFFIXES, is_json
from cost_model.errors import InputError

if TYPE_CHECKING:
    from cost_model import Tiling
    from cost_model.workloads import AnyOperator


def save_tiling(path: Path, chip: str, workload: AnyOperator, tiling: Tiling) -> None:
    """Write one entry, as JSON or YAML by the file's name."""
    if not path.name.lower().endswith(TILING_SUFFIXES):
        raise InputError(
            "--save",
            f"lint would not find {path.name!r}; name it {path.name.partition('.')[0]}.tiling.yaml "
            "or end it in .tiling.json",
        )
    document: dict[str, Any] = {
        "version": 1,
        "chip": chip,
        "workload": {"op": workload.op, **workload.model_dump(mode="json", exclude_defaults=True)},
        "tiling": tiling.model_dump(mode="json", exclude_defaults=True),
    }
    if is_json(path.name):
        text = json.dumps(document, indent=2) + "\n"
    else:
        text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=100)
    write_atomically(path, text.encode())


class _Dumper(yaml.SafeDumper):
    """Mappings as blocks, and lists on one line."""


_Dumper.add_representer(
    list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)
