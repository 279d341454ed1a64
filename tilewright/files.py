"""The only code that writes users' files.

A command calls `check_output` before its work starts, and one of the writers afterwards. Data goes
to a hidden draft in the same folder, which is then renamed. So there is always the complete old
file or the complete new file, even if the process is killed.

A symbolic link is followed, the mode and the owner are kept, and a read-only file is never
replaced. Standard output, a device or a pipe is written to directly.
"""

from __future__ import annotations

import errno
import os
import shutil
import stat
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cost_model.errors import InputError
from tilewright.signals import postponed_signals

DRAFT_PATTERN = ".tilewright-*.tmp"
_MAX_RECOGNISED_BYTES = 64 * 2**20


def check_output(path: Path, kind: str, is_own: Callable[[bytes], object], *, force: bool) -> None:
    """Refuse a path that cannot be written or, without `force`, a file of another kind.

    `kind` names what the command writes, such as "a lint baseline". `is_own` gets the bytes of a
    file that is not empty. It rejects the file by returning False or by raising ValueError.
    """
    check_writable(path)
    if force or is_stream(path) or not path.exists():
        return
    with path.open("rb") as file:
        data = file.read(_MAX_RECOGNISED_BYTES)
    with suppress(ValueError, RecursionError):
        if not data.strip() or is_own(data):
            return
    raise InputError(
        str(path), f"exists and is not {kind}; name another file, or add --force to replace it"
    )


def check_writable(path: Path) -> None:
    """Raise OSError if the path cannot be written.

    Nothing is created, and missing folders are allowed.
    """
    with _naming(path):
        if is_stream(path):
            return
        target = _target(path)
        if target.is_dir():
            raise OSError(errno.EISDIR, "is a folder; name a file")
        if target.exists() and _is_read_only(target):
            raise OSError(errno.EACCES, "is read-only, and was not changed")
        folder = next(filter(Path.exists, target.parents))
        if _is_read_only(folder):
            raise OSError(errno.EACCES, f"cannot be written: the folder {folder} is read-only")


def check_distinct(outputs: Mapping[str, Path | None]) -> None:
    """Refuse two flags that name one file. `outputs` has the path of each flag."""
    flags: dict[Path, str] = {}
    for flag, path in outputs.items():
        if path and not is_stream(path) and flags.setdefault(_target(path), flag) != flag:
            raise InputError(flag, f"{path} is also given to {flags[_target(path)]}")


def write_atomically(path: Path, data: bytes) -> None:
    write_files({path: data})


def write_files(files: Mapping[Path, bytes], *, executable: Collection[Path] = ()) -> None:
    """Write all of the files or, if one fails, none. Creates the folders that they need."""
    for path in files:
        check_writable(path)
    streams = list(filter(is_stream, files))
    for path in streams:
        with _naming(path):
            _write_stream(path, files[path])
    with postponed_signals(), ExitStack() as undo:
        drafts = {}
        for path, data in files.items():
            if path not in streams:
                with _naming(path):
                    drafts[path] = _draft(_target(path), data, path in executable, undo)
        for path, draft in drafts.items():
            with _naming(path):
                target = _target(path)
                old = target.read_bytes() if len(drafts) > 1 and target.exists() else None
                draft.replace(target)
                if len(drafts) > 1:
                    undo.callback(_restore, target, old)
        undo.pop_all()


def update_file(path: Path, change: Callable[[bytes], bytes]) -> None:
    """Write `change(old bytes)`.

    A missing file counts as empty. Parallel runs wait for each other.
    """
    check_writable(path)
    if is_stream(path):
        return write_atomically(path, change(b""))
    with _naming(path):
        _target(path).parent.mkdir(parents=True, exist_ok=True)
    with _locked(_target(path).parent):
        return write_atomically(path, change(path.read_bytes() if path.exists() else b""))


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_read_only(path: Path) -> bool:
    """The mode is tested too, because root has access to everything."""
    return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe, a device, or standard output or error."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) or bool(_standard_descriptor(path))


def _standard_descriptor(path: Path) -> int | None:
    """Return 1 or 2 if the path is standard output or error, which the shell may have redirected to
    a file.
    """
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _write_stream(path: Path, data: bytes) -> None:
    descriptor = _standard_descriptor(path)
    if descriptor:
        sys.stdout.flush()
    with os.fdopen(os.dup(descriptor), "wb") if descriptor else path.open("wb") as stream:
        stream.write(data)


def _draft(target: Path, data: bytes, is_executable: bool, undo: ExitStack) -> Path:
    for folder in reversed(target.parents):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, folder)
    draft = target.with_name(DRAFT_PATTERN.replace("*", os.urandom(6).hex()))
    undo.callback(draft.unlink, missing_ok=True)
    mode = 0o600 if target.exists() else 0o777 if is_executable else 0o666
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        file.flush()
        if target.exists():
            _copy_access(target, draft)
            # Without this, a power failure could lose both the old and the new data.
            os.fsync(file.fileno())
    return draft


def _copy_access(source: Path, draft: Path) -> None:
    """Copy the mode and the owner.

    Only root can set the owner. Other users can keep the group if they belong to it.
    """
    if sys.platform != "win32":
        status = source.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(draft, owner, group)
    shutil.copystat(source, draft)
    os.utime(draft)


def _restore(target: Path, old: bytes | None) -> None:
    with suppress(OSError):
        if old is None:
            target.unlink()
        else:
            write_atomically(target, old)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Lock the folder, because the file itself is replaced.

    Some file systems have no such locks.
    """
    with ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Make an error name the user's path, and not a draft or the target of a link."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
