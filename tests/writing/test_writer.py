import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cost_model import InputError
from tilewright.files import check_output, update_file, write_atomically, write_files


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_bytes(b"old")
    return tmp_path / "old"


def test_mode_owner_and_link_are_kept(old, tmp_path):
    old.chmod(0o750)
    os.utime(old, (0, 0))
    if os.geteuid() == 0:
        os.chown(old, 1234, 4321)
    before = old.stat()
    (tmp_path / "link").symlink_to("old")
    write_atomically(tmp_path / "link", b"new")
    after = old.stat()
    assert old.read_bytes() == b"new"
    assert (tmp_path / "link").is_symlink()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, *before[4:6])
    assert after.st_mtime > 0


def test_a_new_file_follows_the_umask_and_may_have_the_longest_name(old, tmp_path):
    script, text = tmp_path / "new" / "run.sh", tmp_path / ("n" * 255)
    write_files({script: b"", text: b""}, executable=[script])
    assert text.stat().st_mode == old.stat().st_mode
    assert script.stat().st_mode & stat.S_IXUSR


def test_a_read_only_file_is_left_alone_even_with_force(old):
    old.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        check_output(old, "ours", bool, force=True)
    with pytest.raises(PermissionError, match="read-only"):
        write_atomically(old, b"new")
    assert old.read_bytes() == b"old"


@pytest.mark.parametrize("name", [".", "old/below", "loop", "locked/new/file"])
def test_a_path_that_cannot_be_written_is_refused_by_name(old, tmp_path, name):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "locked").mkdir(mode=0o555)
    with pytest.raises(OSError, match=tmp_path.name) as refusal:
        check_output(tmp_path / name, "ours", bool, force=True)
    assert refusal.value.filename == str(tmp_path / name)


def test_only_a_foreign_file_needs_force(old):
    with pytest.raises(InputError, match=r"is not JSON; .* --force"):
        check_output(old, "JSON", json.loads, force=False)
    check_output(old, "JSON", json.loads, force=True)
    for own in (b"", b"[1]"):
        old.write_bytes(own)
        check_output(old, "JSON", json.loads, force=False)


def test_a_failed_rename_undoes_the_earlier_ones(old, tmp_path, monkeypatch):
    replace = Path.replace

    def fail_on_last(draft, target):
        if target.name == "last":
            raise OSError(5, "Input/output error")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", fail_on_last)
    with pytest.raises(OSError, match="last"):
        write_files({old: b"new", tmp_path / "a/b/c": b"new", tmp_path / "last": b"new"})
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_bytes() == b"old"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    check_output(pipe, "ours", json.loads, force=False)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        update_file(pipe, lambda old: old + b"new")
        assert received.result() == b"new"
    assert pipe.is_fifo()


def test_redirected_standard_output_is_added_to(old):
    program = (
        "import tilewright.files as f; print(1); f.write_atomically(f.Path('/dev/stdout'), b'2')"
    )
    with old.open("ab") as log:
        subprocess.run([sys.executable, "-c", program], stdout=log, check=True)
    assert old.read_bytes() == b"old1\n2"


def test_parallel_updates_are_all_kept(tmp_path):
    path = tmp_path / "new" / "log"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: update_file(path, lambda old: old + bytes([n])), range(20)))
    assert sorted(path.read_bytes()) == list(range(20))
