"""Apply the fixes that findings carry, and write the result safely."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from cost_model.errors import InputError
from tilewright.diffs import file_diff
from tilewright.files import write_atomically
from tilewright.inputs import as_text
from tilewright.linter.findings import Finding
from tilewright.linter.positions import Lines
from tilewright.linter.selection import OVERALL

_BOM = b"\xef\xbb\xbf"
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")


def is_fixable(finding: Finding, *, unsafe: bool) -> bool:
    return finding.fix is not None and (unsafe or finding.fix.safety == "safe")


def apply_fixes(
    texts: Mapping[str, str], findings: Iterable[Finding], *, unsafe: bool = False
) -> dict[str, str]:
    """Return the new text of each file that changes.

    If fixes overlap, the one with the largest saving is applied.
    """
    lines = {path: Lines(text) for path, text in texts.items()}
    chosen: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
    # A completely new tiling comes last, because changing one key may be enough.
    for finding in sorted(findings, key=lambda f: (f.rule == OVERALL, -(f.saving_us or 0))):
        if not finding.fix or not is_fixable(finding, unsafe=unsafe):
            continue
        spans = [
            (
                edit.path,
                lines[edit.path].offset(edit.line, edit.column),
                lines[edit.path].offset(edit.end_line, edit.end_column),
                edit.text,
            )
            for edit in finding.fix.edits
        ]
        if not any(a <= end and start <= b for p, start, end, _ in spans for a, b, _ in chosen[p]):
            for path, start, end, text in spans:
                chosen[path].append((start, end, text))
    return {path: _spliced(texts[path], spans) for path, spans in chosen.items() if spans}


def _spliced(text: str, spans: list[tuple[int, int, str]]) -> str:
    pieces, at = [], 0
    for start, end, replacement in sorted(spans):
        pieces += [text[at:start], replacement]
        at = end
    return "".join([*pieces, text[at:]])


def fix_diff(path: Path, old: str, new: str) -> bytes:
    """What `save_fixed` would change, for `patch -p0`."""
    data, name = path.read_bytes(), path.as_posix()
    return file_diff(name, name, data, _fixed_bytes(path, data, old, new))


def save_fixed(path: Path, old: str, new: str) -> None:
    """Replace the file, unless it no longer holds exactly the text that was checked."""
    data = path.read_bytes()
    if as_text(data) != new:
        write_atomically(path, _fixed_bytes(path, data, old, new))


def _fixed_bytes(path: Path, data: bytes, old: str, new: str) -> bytes:
    if as_text(data) != old:
        raise InputError(str(path), "changed while it was being checked")
    body, fixed = data.removeprefix(_BOM), new.encode()
    if body != old.encode():
        if _NOT_ASCII.findall(fixed) != _NOT_ASCII.findall(old.encode()):
            raise InputError(
                str(path),
                "contains text that is not UTF-8, which the fix would lose; save it as UTF-8",
            )
        # Decoding kept every ASCII byte, so the original bytes between them can be restored.
        originals = iter(_NOT_ASCII.findall(body))
        fixed = _NOT_ASCII.sub(lambda _: next(originals), fixed)
    return _BOM * data.startswith(_BOM) + fixed
