"""Which files make up an operator's host code, and where its repository keeps shared code.

Every path is relative to the operator's folder, so that a moved checkout uses the same builds.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from tilewright.conventions import OPERATOR_FOLDERS, suits_architecture
from tilewright.host.errors import HostBuildError
from tilewright.inputs import as_text

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".inc")

_MAX_LEVELS = 6
_MAX_FOLDERS = 50_000
_SHARED = ("common", "utils")
_SHARED_PARTS = ("inc", "include", "inc/op_host", "include/op_host", "op_host", "")
_NOT_HOST = re.compile(r"op_api|op_graph|framework|tests?|examples?|build|build_out|stub|\..*")
_NOT_TILING = re.compile(r"aclnn_|fallback_|test_")
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)


def is_operator(folder: Path) -> bool:
    """Whether a folder has host code to build."""
    return (folder / "op_host").is_dir()


class HostSources:
    def __init__(self, folder: Path, architecture: str) -> None:
        folder = folder.resolve()
        self.folder = folder.parent if folder.name in OPERATOR_FOLDERS else folder
        self._architecture = architecture
        self._texts: dict[str, str] = {}
        files = list(self._walk(self.folder / "op_host"))
        self.headers = [file for file in files if file.endswith(HEADER_SUFFIXES)]
        found = [file for file in files if _is_source(file)]
        if not found:
            raise HostBuildError(
                f"{self.folder / 'op_host'} has no C++ source. Name an operator's folder, "
                "which has op_host and op_kernel"
            )
        self.own = [file for file in found if self.suits_chip(file)]
        self.for_other_chips = [file for file in found if not self.suits_chip(file)]
        self._ancestors = _ancestors_in_repository(self.folder)

    def suits_chip(self, file: str) -> bool:
        return suits_architecture(file, self._architecture)

    def text(self, file: str) -> str:
        """The code of a file, without its comments."""
        if file not in self._texts:
            try:
                text = as_text((self.folder / file).read_bytes())
            except OSError as error:
                raise HostBuildError(f"{file} cannot be read: {error.strerror}") from None
            self._texts[file] = _COMMENT.sub(" ", text)
        return self._texts[file]

    def relative(self, path: Path) -> str:
        return os.path.relpath(path, self.folder)

    def include_folders(self) -> list[str]:
        folders = [self.folder / "op_host", self.folder / "op_kernel"]
        for ancestor in (self.folder, *self._ancestors):
            folders += [ancestor / name / part for name in _SHARED for part in _SHARED_PARTS]
            folders.append(ancestor)
        return [self.relative(folder) for folder in folders if folder.is_dir()]

    def folder_with(self, header: str) -> str | None:
        """The nearest include folder in the repository that makes `header` visible."""
        ending = "/" + re.sub(r"^(\.\.?/)+", "", header)
        found = [f"./{file}" for file in self._repository_files if f"/{file}".endswith(ending)]
        folders = [os.path.normpath(file.removesuffix(ending)) for file in found]
        folders = [folder for folder in folders if (self.folder / folder / header).is_file()]
        return min(folders, key=lambda folder: (folder.count(".."), len(folder)), default=None)

    def neighbours(self) -> list[str]:
        """Return the host sources of the neighbouring folders.

        A family of operators may keep shared tiling code there.
        """
        if not self._ancestors:
            return []
        hosts = sorted(self.folder.parent.glob("*/op_host"))
        files = (file for host in hosts if host.parent != self.folder for file in self._walk(host))
        return [file for file in files if _is_source(file) and self.suits_chip(file)]

    def beside(self, headers: Iterable[str]) -> list[str]:
        """The sources that may implement these headers: in their folders, or in `common/src`."""
        folders = {(self.folder / header).parent.resolve() for header in headers}
        files = [
            self.relative(path) for folder in sorted(folders) for path in sorted(folder.iterdir())
        ]
        for ancestor in self._ancestors:
            for name in _SHARED:
                files += self._walk(ancestor / name / "src")
        return [file for file in files if _is_source(file) and not file.startswith("op_kernel")]

    def kernel_text(self) -> str:
        files = self._walk(self.folder / "op_kernel")
        suffixes = SOURCE_SUFFIXES + HEADER_SUFFIXES
        return "\n".join(self.text(f) for f in files if f.endswith(suffixes) and self.suits_chip(f))

    @cached_property
    def _repository_files(self) -> list[str]:
        return list(self._walk(self._ancestors[-1] if self._ancestors else self.folder))

    def _walk(self, top: Path) -> Iterator[str]:
        for folder, children, names in islice(os.walk(top), _MAX_FOLDERS):
            children[:] = sorted(name for name in children if not _NOT_HOST.fullmatch(name))
            prefix = f"{self.relative(Path(folder))}/".removeprefix("./")
            yield from (prefix + name for name in sorted(names) if not name.startswith("."))


def _is_source(file: str) -> bool:
    return file.endswith(SOURCE_SUFFIXES) and not _NOT_TILING.match(file.rpartition("/")[2])


def _ancestors_in_repository(folder: Path) -> list[Path]:
    """Return the parent folders up to the top of the checkout.

    Without a checkout, stop at the highest folder that has shared code.
    """
    ancestors = [] if (folder / ".git").exists() else list(folder.parents[:-1][:_MAX_LEVELS])
    for index, ancestor in enumerate(ancestors):
        if os.path.exists(ancestor / ".git"):  # noqa: PTH110 (it does not raise when access is denied)
            return ancestors[: index + 1]
    while ancestors and not any(os.path.isdir(ancestors[-1] / name) for name in _SHARED):  # noqa: PTH112
        ancestors.pop()
    return ancestors
