"""Which `__global__` functions of the files are built for a chip."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from cost_model.errors import InputError
from tilewright.conventions import inside_kernel, suits_architecture
from tilewright.inspection.operator import is_host_file, plain_name
from tilewright.limits import MAX_INSPECTED_KERNELS
from tilewright.reader import Entry, Project, Scalar

_HEADERS = (".h", ".hpp")


class Kernel(NamedTuple):
    root: str
    """The file that is compiled."""
    entry: Entry


def find_kernels(
    project: Project, values: Mapping[str, Scalar], folder: str, *, is_operator: bool
) -> list[Kernel]:
    """Return the kernels, the most likely first.

    An operator has one, but its files may also contain the kernels of other operators.
    """
    architecture = project.chip.arch.id
    texts = {path: text for path, text in project.sources.texts.items() if not is_host_file(path)}
    has_entry = any("__global__" in text for text in texts.values())
    roots = [
        path
        for path, text in texts.items()
        if ("__global__" in text or (has_entry and not path.endswith(_HEADERS)))
    ]
    suited = [path for path in roots if suits_architecture(inside_kernel(path), architecture)]
    if not any(path in suited for path in roots if not path.endswith(_HEADERS)):
        # It is the only kernel file.
        suited += (path for path in roots if path.endswith("_apt.cpp"))
    kernels: dict[Entry, Kernel] = {}
    for root in sorted(suited, key=lambda path: _rank(path, folder)):
        stem = _stem(root)
        entries = project.entries(root, values)
        for entry in sorted(entries, key=lambda entry: plain_name(entry.name) != stem):
            kernels.setdefault(entry, Kernel(root, entry))
        if kernels and is_operator and "op_kernel" in root:
            break
    if not kernels:
        raise InputError("files", f"have no `__global__` kernel for {project.chip.title}")
    return list(kernels.values())


def launched_among(
    kernels: list[Kernel], project: Project, values: Mapping[str, Scalar]
) -> list[Kernel]:
    """Keep the kernels that are launched.

    If the host code in a file launches only some of its kernels, the others do not run.
    """
    counts = Counter(each.root for each in kernels)
    chosen = {root: project.launched(root, values) for root, count in counts.items() if count > 1}
    launched = [
        each for each in kernels if each.entry.name in (chosen.get(each.root) or {each.entry.name})
    ]
    if len(launched) > MAX_INSPECTED_KERNELS:
        problem = f"have {len(launched)} kernels; the limit is {MAX_INSPECTED_KERNELS}"
        raise InputError("files", f"{problem}; inspect fewer files, or use lint")
    return launched


def _rank(path: str, folder: str) -> tuple[object, ...]:
    """Return a sort key.

    The operator's own files come first, and among them the one that is only for this chip.
    """
    own = posixpath.normpath(posixpath.join(folder, "op_kernel"))
    name = inside_kernel(path)
    stem = _stem(name)
    return (
        not path.startswith(f"{own}/"),
        path.endswith(_HEADERS),
        suits_architecture(name, ""),
        name.count("/"),
        stem != plain_name(posixpath.basename(path.rpartition("/op_kernel")[0])),
        path,
    )


def _stem(path: str) -> str:
    """The name of the kernel that a file is named after."""
    return plain_name(posixpath.basename(path).partition(".")[0].removesuffix("_apt"))
