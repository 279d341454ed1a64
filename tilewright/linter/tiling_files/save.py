"""Save a tiling in a tiling file, and keep what else the file holds."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from cost_model import InputError, Tiling, find_chip
from cost_model.workloads import AnyOperator, read_workload
from tilewright.files import check_output, update_file
from tilewright.inputs import SourceFile
from tilewright.linter.tiling_files.entries import Entry
from tilewright.linter.tiling_files.file import TilingFile
from tilewright.linter.tilings.document import DocumentError, read_documents
from tilewright.linter.tilings.names import TILING_SUFFIXES, is_json
from tilewright.linter.tilings.rewrite import newline_of, rewrite, with_item

Json = dict[str, Any]

_KIND = "a tiling file to which this entry can be added"
_SAVED_KEYS = ["version", "chip", "workload", "tiling"]


def check_save(path: Path, chip: str, workload: AnyOperator, *, force: bool = False) -> None:
    """Before the work starts: refuse a path at which `save_tiling` would fail."""
    if not path.name.lower().endswith(TILING_SUFFIXES):
        raise InputError(
            "--save",
            f"lint would not find {path.name!r}; name it "
            f"{path.name.partition('.')[0]}.tiling.yaml or use the suffix .tiling.json",
        )
    entry = _entry(chip, workload, Tiling(cores=1))
    check_output(path, _KIND, lambda old: _merged(path.name, old, entry), force=force)


def save_tiling(
    path: Path, chip: str, workload: AnyOperator, tiling: Tiling, *, force: bool = False
) -> None:
    """Update the file's entry for this chip and workload, or else add one.

    A file that this function created, and that was not edited, is replaced. With `force`, so is a
    file to which the entry cannot be added.
    """
    check_save(path, chip, workload, force=force)
    entry = _entry(chip, workload, tiling)

    def changed(old: bytes) -> bytes:
        try:
            return _merged(path.name, old, entry).encode()
        except ValueError as error:
            if force:
                return _document(path.name, entry).encode()
            raise InputError(str(path), f"{error}; add --force to replace the file") from None

    update_file(path, changed)


def _entry(chip: str, workload: AnyOperator, tiling: Tiling) -> Json:
    return {
        "chip": chip,
        "workload": workload.as_request(),
        "tiling": tiling.model_dump(mode="json", exclude_defaults=True),
    }


def _merged(name: str, old: bytes, entry: Json) -> str:
    """The file's new text. Raises ValueError if something in the file would be lost."""
    text = old.decode().removeprefix("\ufeff")
    if not text.strip() or _is_as_created(name, text):
        return _document(name, entry)
    file = TilingFile(SourceFile(path=name, text=text))
    if not file.entries:
        raise ValueError("has no entry")
    mark = "\ufeff" * old.startswith("\ufeff".encode())
    return mark + (_updated(name, text, file, entry) or _extended(name, text, file, entry))


def _is_as_created(name: str, text: str) -> bool:
    roots = read_documents(text, is_json=is_json(name))
    keys = roots[0].value if roots else None
    return (
        isinstance(keys, dict)
        and list(keys) == _SAVED_KEYS
        and keys["version"] == 1
        and _document(name, keys).splitlines() == text.splitlines()
    )


def _updated(name: str, text: str, file: TilingFile, entry: Json) -> str | None:
    """None unless exactly one entry is for this chip and workload, and it can be edited."""
    nodes = [w.node.children["tiling"] for w in file.entries if _is_same_case(w.entry, entry)]
    if any(node.value == entry["tiling"] for node in nodes):
        return text
    if len(nodes) == 1 and nodes[0].children and not nodes[0].is_shared:
        with suppress(DocumentError):
            start, end, new = rewrite(text, nodes[0], entry["tiling"], is_json=is_json(name))
            return text[:start] + new + text[end:]
    return None


def _is_same_case(written: Entry, entry: Json) -> bool:
    """Whether the entry is for exactly this case.

    One with several chips, ranges or named values covers more than one tiling.
    """
    try:
        (chip,) = written.chip
        Tiling.model_validate(written.tiling)
        return read_workload(written.workload) == read_workload(entry["workload"]) and (
            chip == entry["chip"] or find_chip(chip).name == find_chip(entry["chip"]).name
        )
    except ValueError:
        return False


def _extended(name: str, text: str, file: TilingFile, entry: Json) -> str:
    """The entry goes last in the list `entries` or, in YAML without one, in a new document."""
    entries = file.entries[-1].root.children.get("entries")
    if entries is None:
        document = "\n" * (not text.endswith(("\n", "\r"))) + "---\n" + _document(name, entry)
        extended = text + document.replace("\n", newline_of(text))
    else:
        item = json.dumps(entry) if entries.is_flow else _as_yaml([entry])
        extended = with_item(text, entries, item)
    after = TilingFile(SourceFile(path=name, text=extended))
    values = [[written.node.value for written in each.entries] for each in (file, after)]
    added = entry if entries else {"version": 1, **entry}
    if (
        (is_json(name) and entries is None)
        or values[1] != [*values[0], added]
        or len(after.problems) != len(file.problems)
    ):
        raise ValueError("has no list `entries` to which this entry can be added")
    return extended


def _document(name: str, entry: Json) -> str:
    keys = {"version": 1, **entry}
    return json.dumps(keys, indent=2) + "\n" if is_json(name) else _as_yaml(keys)


def _as_yaml(value: Json | list[Json]) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, width=100)


class _Dumper(yaml.SafeDumper):
    """Mappings as blocks, and lists of numbers on one line."""

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        is_flow = not any(isinstance(item, dict) for item in data)
        return self.represent_sequence(self.DEFAULT_SEQUENCE_TAG, data, is_flow)


_Dumper.add_representer(list, _Dumper.represent_list)
