"""The texts of the given files, by their paths."""

from __future__ import annotations

from collections.abc import Sequence

from cost_model.errors import InputError
from tilewright.inputs import SourceFile
from tilewright.reader import MAX_FILE_CHARACTERS, is_build_file


def texts_of(files: Sequence[SourceFile]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for index, file in enumerate(files):
        if len(file.text) > MAX_FILE_CHARACTERS:
            message = f"has {len(file.text)} characters; the limit is {MAX_FILE_CHARACTERS}"
            raise InputError(f"files.{index}.text", message)
        if texts.setdefault(file.path, file.text) != file.text:
            raise InputError(
                f"files.{index}.path", f"{file.path!r} is given twice, with different texts"
            )
    return {path: text for path, text in texts.items() if not is_build_file(path)}


def build_texts(files: Sequence[SourceFile]) -> dict[str, str]:
    return {file.path: file.text for file in files if is_build_file(file.path)}
