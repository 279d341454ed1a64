"""Open the storage of a study: a journal file, which is repaired after a kill, or a database."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from optuna.storages import BaseStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage

from cost_model.errors import InputError
from cost_model.schema import check_version

_RECORD_START = b'{"op_code"'
_STALE_LOCK_SECONDS = 5
_DRIVER_PACKAGES = {
    "psycopg": '"psycopg[binary]"',
    "psycopg2": "psycopg2-binary",
    "MySQLdb": "mysqlclient",
}
"""The package to install for each module, if its name is different."""


def journal_path(place: str) -> Path | None:
    """Return the path of the journal, or None if `place` is the URL of a database."""
    return None if "://" in place else Path(place)


def open_storage(place: str) -> BaseStorage:
    path = journal_path(place)
    return _journal(path) if path else _database(place)


def check_study_versions(storage: BaseStorage | None, prefix: str, newest: int) -> None:
    """Our studies are named `PREFIX-VERSION-TASK`. One of a later version is refused."""
    names = (study.study_name for study in (storage.get_all_studies() if storage else ()))
    for found in filter(None, (re.match(rf"{prefix}-(\d{{1,9}})-", name) for name in names)):
        try:
            check_version(found[1], newest)
        except ValueError as error:
            raise InputError("study", f"its version {error}") from None


def _database(url: str) -> BaseStorage:
    try:
        return RDBStorage(url)
    except Exception as error:  # Each database driver has errors of its own.
        cause = error.__cause__ or error
        reason = str(error).partition("\n")[0]
        if url.startswith("postgres://"):
            reason = "begin its URL with postgresql://"
        elif isinstance(cause, ModuleNotFoundError) and cause.name:
            package = _DRIVER_PACKAGES.get(cause.name, cause.name)
            reason = f"it needs the driver {cause.name}; run: pip install {package}"
        raise InputError("study", f"cannot open the database: {reason}") from None


def _journal(path: Path) -> BaseStorage:
    if path.exists() and not (path.is_file() and _starts_as_journal(path)):
        raise InputError("study", f"{path} is not an Optuna journal; name another file")
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = _RepairingLock(path)
    backend = JournalFileBackend(str(path), lock)
    lock.acquire()
    try:
        _repair(path)
    finally:
        lock.release()
    return JournalStorage(backend)


def _starts_as_journal(path: Path) -> bool:
    with path.open("rb") as file:
        return _RECORD_START.startswith(file.read(4096).lstrip(b" ")[: len(_RECORD_START)])


class _RepairingLock(JournalFileOpenLock):
    """A lock that also repairs the journal.

    Optuna takes it before each record, and the process of another card may have been killed since
    the previous record.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(str(path), grace_period=_STALE_LOCK_SECONDS)
        self._path = path

    def acquire(self) -> bool:
        super().acquire()
        try:
            if _lacks_line_end(self._path):
                _repair(self._path)
        except BaseException:
            self.release()
            raise
        return True


def _lacks_line_end(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        return file.read(1) not in (b"", b"\n")


def _repair(path: Path) -> None:
    """Overwrite each incomplete record with spaces, which then precede the next record.

    No bytes move, so a kill during the repair loses nothing, and other processes keep their
    offsets. An incomplete record is the last line, or has another record appended to it, so no
    process has read it. Any other damage is refused, because a trial's number is its position in
    the journal.
    """
    with path.open("r+b") as file:
        lines, offset = file.readlines(), 0
        for number, line in enumerate(lines, 1):
            if not _is_json(line):
                if number < len(lines) and _RECORD_START not in line.lstrip()[1:]:
                    raise InputError("study", f"line {number} of {path} is damaged")
                file.seek(offset)
                file.write(b" " * len(line))
            elif not line.endswith(b"\n"):
                file.seek(0, os.SEEK_END)
                file.write(b"\n")
            offset += len(line)


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True
