"""Whether a kernel is built with auto-sync, as the build files among the given files say."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from cost_model.errors import InputError

AUTO_SYNC = "autoSync"
CMAKE_FILE = "CMakeLists.txt"
REPOSITORY_FILE = "ascendc_config.json"
"""In ops-nn and ops-math, this file has the options of every operator."""
MENTIONS_AUTO_SYNC = re.compile(r"(?i)auto[-_]sync")

_WORDS = {"1": True, "on": True, "true": True, "0": False, "off": False, "false": False}
_OLD_SOC_NAMES = {"ascend910_95": "ascend950"}
_COMMENT = re.compile(r"#\[(=*)\[.*?(?:\]\1\]|\Z)|#[^\r\n]*", re.DOTALL)
_COMMAND = re.compile(r"(?<!\w)(\w+)\s*\(([^()]*)\)")
_SETTING = re.compile(r'--cce-auto-sync(?:=(\w+))?(?![\w-])|\bAUTO_SYNC\s+"?(\w+)')
_OPERATOR = re.compile(r"\bOP_NAME\s+(\S+)|^\s*(\S+)")
_ENTRY = re.compile(r'\{(?=(?:[^{}]|\{[^{}]*+\}){0,4096}?"name"\s*:\s*"(\w+)")')
"""The start of an object that has the key `name`, wherever that key is among the others."""
_FOR_ALL_BELOW = ("add_ops_compile_options", "add_compile_options")
_SOME_FOLDER = "/." + "/_" * 32
"""Paths that start with `..` are compared from here."""


def is_build_file(path: str) -> bool:
    return posixpath.basename(path.replace("\\", "/")) in (CMAKE_FILE, REPOSITORY_FILE)


def given_auto_sync(value: object) -> bool:
    if (word := str(value).lower()) not in _WORDS:
        raise InputError(f"values.{AUTO_SYNC}", f"is {value!r}; give 0 for off, or 1 for on")
    return _WORDS[word]


def built_with_auto_sync(files: Mapping[str, str], source: str, kernel: str, soc: str) -> bool:
    """Whether a kernel is built with auto-sync.

    The nearest build file with a setting decides. Auto-sync is on if that file has both
    settings, or if no file has one.
    """
    source = _absolute(source)
    operator = posixpath.dirname(source)
    operator = source.rpartition("/op_kernel/")[0] or operator
    names = {_plain(kernel), _plain(posixpath.basename(operator))}
    found: list[tuple[int, bool]] = []
    for path, text in files.items():
        folder = _folder_of(path)
        if path.endswith(REPOSITORY_FILE):
            found += ((-1, is_on) for is_on in _in_repository(text, names, soc.lower()))
        elif source.startswith(f"{folder.rstrip('/')}/"):
            is_own = len(folder) >= len(operator) or posixpath.basename(source) in text
            settings = _in_cmake(text, names, soc.lower(), is_own=is_own)
            found += ((len(folder), is_on) for is_on in settings)
    return max(found, default=(0, True))[1]


def build_files_for(files: Mapping[str, str]) -> Callable[[str], dict[str, str]]:
    """Return a function that selects the build files that can apply to a source file."""
    tops = {
        path: "" if path.endswith(REPOSITORY_FILE) else f"{_folder_of(path).rstrip('/')}/"
        for path in sorted(files)
    }

    def applying(source: str) -> dict[str, str]:
        source = _absolute(source)
        return {path: files[path] for path, top in tops.items() if source.startswith(top)}

    return applying


def _folder_of(build_file: str) -> str:
    return posixpath.dirname(_absolute(build_file)).removesuffix("/op_host")


def _absolute(path: str) -> str:
    return posixpath.normpath(posixpath.join(_SOME_FOLDER, path.replace("\\", "/")))


def _plain(name: str) -> str:
    return name.strip('"').replace("_", "").lower()


def _socs(text: str) -> set[str]:
    names = re.findall(r"\bascend\d\w*", text.lower())
    return {_OLD_SOC_NAMES.get(name, name) for name in names}


def _in_cmake(text: str, names: set[str], soc: str, *, is_own: bool) -> Iterator[bool]:
    for spelled, arguments in _COMMAND.findall(_COMMENT.sub(" ", text)):
        command = spelled.lower()
        if not (setting := _SETTING.search(arguments)):
            continue
        units = _socs(arguments.partition("COMPUTE_UNIT")[2])
        applies = is_own or command in _FOR_ALL_BELOW or "CMAKE_ASC_FLAGS" in arguments
        if command == "add_ops_compile_options" and not is_own:
            named = [first or second for first, second in _OPERATOR.findall(arguments)][-1]
            applies = _plain(named) in {"all", *names}
        if applies and (not units or soc in units):
            yield _WORDS.get((setting[1] or setting[2] or "on").lower(), True)


def _in_repository(text: str, names: set[str], soc: str) -> Iterator[bool]:
    for entry in (each for name in names for each in _entries(text).get(name, ())):
        setting = entry.get("auto_sync")
        if isinstance(setting, dict):
            setting = next((value for unit, value in setting.items() if soc in _socs(unit)), None)
        if isinstance(setting, bool) and soc in _socs(str(entry.get("compute_units", soc))):
            yield setting


@lru_cache(2)
def _entries(text: str) -> dict[str, list[dict[str, object]]]:
    """Parse each entry separately, as the vendor's build does.

    So a mistake in one entry does not affect the others.
    """
    found: dict[str, list[dict[str, object]]] = {}
    decoder, end = json.JSONDecoder(), 0
    for start in _ENTRY.finditer(text):
        with suppress(ValueError, RecursionError):
            if start.start() >= end:
                entry, length = decoder.raw_decode(text[start.start() : start.start() + 4096])
                found.setdefault(_plain(start[1]), []).append(entry)
                end = start.start() + length
    return found
