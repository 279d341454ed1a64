"""One odd file in a folder gets its right result or a finding, and hides no other."""

import json
import os
from pathlib import Path

import pytest

from tests.linter.test_command import BROKEN, GOOD, KERNEL
from tilewright.limits import MAX_BODY_BYTES
from tilewright.reader.limits import MAX_FILE_CHARACTERS

LINT = ("lint", "ops", "--chip", "910b2", "--value", "count=1024", "--select", "error")
OTHER = ("ops/z.tiling.yaml", "too-many-cores")


@pytest.fixture
def lint(cli, write):
    """Gives the status, and the message of each finding but that of a faulty file beside them."""
    write(OTHER[0], BROKEN)

    def run(*flags):
        status, out, err = cli(*LINT, *flags, "--format", "json")
        assert out, err
        findings = json.loads(out)["findings"]
        found = {(each["path"], each["rule"]): each["message"] for each in findings}
        assert len(found) == len(findings)
        assert "--fix" in flags or found.pop(OTHER)
        return status, found

    return run


def sparse(size):
    def make(path):
        path.touch()
        os.truncate(path, size)

    return make


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("k.cpp", lambda path: path.write_text(KERNEL, "utf-16"), "UTF-16"),
        ("k.cpp", lambda path: path.write_text(KERNEL, "utf-16-be"), "UTF-16"),
        ("a.tiling.yaml", lambda path: path.write_text(GOOD, "utf-16"), "UTF-16"),
        ("a.tiling.yaml", sparse(MAX_BODY_BYTES + 1), "the limit"),
        ("k.cpp", sparse(2**36), "the limit"),
        ("k.cpp", lambda path: path.write_text(" " * MAX_FILE_CHARACTERS + KERNEL), "the limit"),
        ("k.cpp", os.mkfifo, "pipe"),
        ("a.tiling.json", os.mkfifo, "pipe"),
        ("k.cpp", lambda path: path.symlink_to("gone.cpp"), "broken link"),
        ("a.tiling.yaml", lambda path: path.symlink_to(path.name), "broken link"),
    ],
)
def test_a_file_that_cannot_be_read_is_a_finding(lint, name, make, words):
    make(Path("ops", name))
    status, found = lint()
    assert (status, list(found)) == (2, [(f"ops/{name}", "invalid-file")])
    assert words in found[f"ops/{name}", "invalid-file"]


def test_files_and_folders_without_permission_are_findings(lint, write, monkeypatch):
    def denied(function):
        def call(path):
            if "secret" in str(path):
                raise PermissionError(13, "Permission denied", str(path))
            return function(path)

        return call

    for name in ("secret/a.tiling.yaml", "secret.tiling.yaml", "secret.cpp"):
        write(f"ops/{name}", GOOD)
    # Root may read everything, so a mode would not do.
    monkeypatch.setattr(os, "scandir", denied(os.scandir))
    monkeypatch.setattr(Path, "read_bytes", denied(Path.read_bytes))
    status, found = lint()
    assert status == 2
    assert [path for path, _ in found] == ["ops/secret", "ops/secret.cpp", "ops/secret.tiling.yaml"]
    write("tilewright.toml", 'exclude = ["secret*"]')
    assert lint() == (1, {})


def test_source_that_is_not_ascend_c_is_passed_over_in_any_encoding(lint, write):
    write("ops/resource.h", "#define ICON 1\n".encode("utf-16"))
    assert lint() == (1, {})


def test_an_unreadable_header_leaves_its_includer_checked(lint, write):
    write("ops/k.cpp", '#include "odd.h"\n' + KERNEL)
    write("include/odd.h", "// header".encode("utf-16"))
    assert set(lint()[1]) == {
        ("include/odd.h", "invalid-file"),
        ("ops/k.cpp", "copy-out-of-bounds"),
    }


def test_broken_settings_stop_only_their_own_folder(lint, write):
    write("ops/a/tilewright.toml", "chip = ")
    write("ops/a/a.tiling.yaml", BROKEN)
    status, found = lint()
    assert (status, list(found)) == (2, [("ops/a/tilewright.toml", "invalid-file")])


def test_linked_folders_are_searched_once_and_loops_end(lint, write):
    write("elsewhere/a.tiling.yaml", BROKEN)
    write("ops/real/a.tiling.yaml", BROKEN)
    write("outside.tiling.yaml", BROKEN)
    links = {"ops/far": "../elsewhere", "ops/alias": "real", "ops/real/up": "..", "ops/top": ".."}
    for link, target in (links | {"elsewhere/back": "../ops"}).items():
        Path(link).symlink_to(target)
    assert [path for path, _ in lint()[1]] == ["ops/far/a.tiling.yaml", "ops/real/a.tiling.yaml"]


def test_a_header_is_found_under_either_of_its_names(lint, write):
    write("shared/size.h", "constexpr int SIZE = 1024;")
    write("ops/k.cpp", '#include "../shared/size.h"\n' + KERNEL.replace(", count)", ", SIZE)"))
    Path("ops/linked").symlink_to("../shared")
    assert list(lint()[1]) == [("ops/k.cpp", "copy-out-of-bounds")]


def test_a_broken_link_that_may_be_a_folder_is_a_note(lint):
    Path("ops/vendor").symlink_to("unmounted")
    assert lint() == (1, {})
    status, found = lint("--select", "note")
    assert status == 1
    assert "broken link to unmounted" in found["ops/vendor", "not-evaluated"]


def test_a_name_that_is_not_utf8_is_checked_and_fixed(lint, write):
    path = write(os.fsdecode("ops/加.tiling.yaml".encode("gbk")), BROKEN)
    assert list(lint()[1]) == [("ops/\\xbc\\xd3.tiling.yaml", "too-many-cores")]
    assert lint("--fix") == (0, {})
    assert path.read_text() == GOOD


@pytest.mark.parametrize("encoding", ["gbk", "gb18030", "big5", "utf-8-sig"])
def test_fix_keeps_the_bytes_of_comments(lint, write, encoding):
    def saved(text):
        commented = text.replace("\n  buffers", "  # 核心 功能\n  buffers")
        return f"# 加法\n{commented}# 完".encode(encoding)

    path = write("ops/a.tiling.yaml", saved(BROKEN))
    assert lint("--fix") == (0, {})
    assert path.read_bytes() == saved(GOOD)


def test_a_read_only_file_keeps_its_findings_and_the_others_are_fixed(lint, write):
    path = write("ops/a.tiling.yaml", BROKEN)
    path.chmod(0o444)
    status, found = lint("--fix")
    assert (status, path.read_text(), Path(OTHER[0]).read_text()) == (2, BROKEN, GOOD)
    assert [rule for _, rule in found] == ["invalid-file", "too-many-cores"]
    assert "read-only" in found["ops/a.tiling.yaml", "invalid-file"]


def test_a_file_too_large_for_a_request_is_a_finding(lint, write, api, monkeypatch):
    monkeypatch.setattr("httpx.HTTPTransport.handle_request", api._transport.handle_request)
    write("ops/a.tiling.yaml", GOOD + "\n" * (MAX_BODY_BYTES // 2))
    status, found = lint("--server", "http://testserver")
    assert (status, list(found)) == (2, [("ops/a.tiling.yaml", "invalid-file")])
