"""The cache gives the bytes of a run without it, and checks again only what a change affects."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.marks import needs
from tilewright import cache_folders
from tilewright.linter import RULES, LintReport
from tilewright.linter.rule_names import all_rule_names
from tilewright.tasks import ResultCache, Runner, key_of, keys, results

KERNEL = """\
#include "kernel_operator.h"
#include "sizes.h"
#if __has_include("late.h")
#define EXTRA 1
#endif
#ifndef EXTRA
#define EXTRA 0
#endif
extern "C" __global__ __aicore__ void NAME(GM_ADDR x, uint32_t n) {
    AscendC::TPipe pipe;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    AscendC::GlobalTensor<half> gm;
    gm.SetGlobalBuffer((__gm__ half*)x);
    pipe.InitBuffer(buffer, 8192);
    AscendC::DataCopy(buffer.Get<half>(), gm, COUNT + EXTRA + n);
}
"""
TILING = """\
version: 1
workload: {op: add, shape: [512, 1024], dtype: float16}
tiling: {tile: [1, 1024], cores: 48, buffers: 2}
"""
SETTINGS = 'chip = "910b2"\nselect = ["error"]\n[values]\nn = 0\n'
A, B, T = "ops/a/a.cpp", "ops/common/b.cpp", "ops/t.tiling.yaml"
FOLDER = Path(".tilewright_cache/lint-results")


@pytest.fixture
def lint(cli, write, monkeypatch):
    """Lint a small repository. Gives the command's result, and the parts that were not cached."""
    monkeypatch.delenv("TILEWRIGHT_NO_CACHE")
    monkeypatch.delenv("TILEWRIGHT_CACHE_DIR")
    write(".git/HEAD", "")
    write("tilewright.toml", SETTINGS)
    write("ops/common/sizes.h", "#define COUNT 128\n")
    write(A, KERNEL.replace("NAME", "a"))
    write(B, KERNEL.replace("NAME", "b"))
    write(T, TILING)
    ran, outcome = set(), Runner._outcome
    monkeypatch.setattr(Runner, "_outcome", lambda r, task: ran.add(task.name) or outcome(r, task))

    def run(*flags):
        ran.clear()
        return cli("lint", ".", *flags), set(ran)

    return run


def edit(name, old, new):
    """The size and the time of the file stay the same."""
    path = Path(name)
    status, text = path.stat(), path.read_text()
    assert old in text and len(old) == len(new)
    path.write_text(text.replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


CHANGES = {
    "kernel": (lambda: edit(A, "8192", "0064"), {A}),
    "shared header": (lambda: edit("ops/common/sizes.h", "128", "129"), {A, B}),
    "header that hides one": (lambda: Path("ops/a/sizes.h").write_text("#define COUNT 9"), {A}),
    "header that is gone": (lambda: Path("ops/common/sizes.h").unlink(), {A, B}),
    "header that is tested": (lambda: Path("ops/late.h").touch(), {A, B, "ops/late.h"}),
    "tiling": (lambda: edit(T, "48", "64"), {T}),
    "value": (lambda: edit("tilewright.toml", "n = 0", "n = 1"), {A, B}),
    "chip": (lambda: edit("tilewright.toml", "910b2", "910b4"), {A, B, T}),
    "name": (lambda: Path(A).rename("ops/a/c.cpp"), {"ops/a/c.cpp"}),
}


@pytest.mark.parametrize(("change", "affected"), CHANGES.values(), ids=CHANGES)
def test_a_change_is_seen_and_only_what_it_affects_is_checked(lint, change, affected):
    before, ran = lint("--format", "json")
    assert (before[0], ran) == (0, {A, B, T})
    change()
    after, ran = lint("--format", "json")
    assert ran == affected
    assert before != after == lint("--format", "json", "--no-cache")[0]


def test_a_header_that_was_missing_is_read_when_it_appears(lint, write):
    Path("ops/common/sizes.h").unlink()
    assert lint()[0][0] == 0
    write("ops/include/sizes.h", "#define COUNT 9\n")
    assert lint()[0][0] == 1


def test_a_build_file_affects_only_the_sources_below_it(lint, write):
    lint()
    write("ops/a/CMakeLists.txt", "add_compile_options(--cce-auto-sync=off)\n")
    assert lint()[1] == {A}
    write("ops/a/CMakeLists.txt", "add_compile_options(--cce-auto-sync=on)\n")
    assert lint()[1] == {A}


def test_the_contents_of_a_chip_profile_count(lint, write):
    profile = 'version = 1\nbase = "910b2"\n[costs]\nlaunch_us = {}\n'
    write("card.toml", profile.format(2.0))
    assert lint("--chip", "card.toml")[1] == {A, B, T}
    assert lint("--chip", "card.toml")[1] == set()
    write("card.toml", profile.format(2.5))
    assert lint("--chip", "card.toml")[1] == {A, B, T}


def test_rules_that_are_selected_later_are_reported(lint):
    edit(A, "8192", "0064")
    edit(T, "48", "64")
    assert lint("--select", "pad-too-large")[0][0] == 0
    (status, out, _), ran = lint()
    assert (status, ran) == (1, {T})
    assert "[copy-out-of-bounds]" in out and "[too-many-cores]" in out
    assert lint("--min-saving", "7")[1] == {A, B, T}


def test_every_ending_is_the_same_from_the_cache(lint):
    edit(A, "8192", "0064")
    edit(T, "48", "64")
    lint()
    forms = [("--format", form) for form in ("text", "json", "sarif", "github")]
    for flags in (*forms, ("--fail-on", "never"), ("--write-baseline", "known.json")):
        assert lint(*flags) == (lint(*flags, "--no-cache")[0], set())
    assert lint("--baseline", "known.json")[0][0] == 0
    assert lint("--diff")[0] == lint("--diff", "--no-cache")[0]
    assert lint("--fix")[0][2] == f"Fixed {T}\n"
    assert Path(T).read_text() == TILING


def test_any_file_of_our_own_or_any_installed_version_counts(lint, tmp_path, monkeypatch):
    package = tmp_path / ".package"
    (package / "__pycache__").mkdir(parents=True)
    assert {Path(each).name for each in keys._PACKAGES} == {"tilewright", "cost_model"}
    monkeypatch.setattr(keys, "_PACKAGES", (str(package),))
    monkeypatch.syspath_prepend(tmp_path / ".site")
    (package / "costs.toml").write_text("a = 1")
    lint()
    (package / "__pycache__/rule.pyc").touch()
    assert lint()[1] == set()
    edit(package / "costs.toml", "1", "2")
    assert lint()[1] == {A, B, T}
    (tmp_path / ".site/numpy-9.0.dist-info").mkdir(parents=True)
    assert lint()[1] == {A, B, T}


def swap_files(files):
    for file, data in zip(
        files, [each.read_bytes() for each in files[1:] + files[:1]], strict=True
    ):
        file.write_bytes(data)


def replace_each(make):
    return lambda files: [(file.unlink(), make(file)) for file in files]


def replace_folder(make):
    return lambda _: (shutil.rmtree(FOLDER.parent), make(FOLDER.parent))


DAMAGE = {
    "empty": lambda files: [file.write_bytes(b"") for file in files],
    "cut": lambda files: [file.write_bytes(file.read_bytes()[:-9]) for file in files],
    "a clean report": lambda files: [file.write_text("{}") for file in files],
    "swapped": swap_files,
    "folders": replace_each(Path.mkdir),
    "pipes": replace_each(os.mkfifo),
    "a file for the folder": replace_folder(Path.touch),
    "a loop for the folder": replace_folder(lambda path: path.symlink_to(path.name)),
}


def test_a_damaged_cache_is_only_slow(lint):
    edit(A, "8192", "0064")
    expected = lint("--no-cache")
    for name, damage in DAMAGE.items():
        lint()
        damage(sorted(FOLDER.glob("?" * 64)))
        assert lint() == expected, name
        shutil.rmtree(FOLDER.parent) if os.path.isdir(FOLDER) else FOLDER.parent.unlink()  # noqa: PTH112


def test_a_cache_that_cannot_be_written_is_still_read(lint, monkeypatch):
    def refuse(*_):
        raise PermissionError

    lint()
    edit(A, "8192", "0064")
    monkeypatch.setattr(os, "utime", refuse)
    monkeypatch.setattr(Path, "replace", refuse)
    assert lint() == lint() == (lint("--no-cache")[0], {A})
    assert not list(FOLDER.glob("*.tmp"))


def test_nothing_is_written_or_deleted_through_a_link(lint, write):
    other = write(f".other/{'a' * 64}", "mine")
    os.utime(other, (0, 0))
    FOLDER.parent.mkdir()
    FOLDER.symlink_to(other.parent)
    assert lint()[0][0] == 0
    assert list(other.parent.iterdir()) == [other]


def test_old_and_least_used_results_are_deleted(tmp_path, monkeypatch):
    cache, report = ResultCache(tmp_path), LintReport()
    for key, days in enumerate((0, 1, 2, 3, 40)):
        cache.store(key, report)
        path = cache._path(key, LintReport)
        os.utime(path, (0, path.stat().st_mtime - days * 86400))
    assert cache.find("new", LintReport) is None
    cache.prune()
    assert len(list(cache.folder.glob("?" * 64))) == 4
    cache.find(3, LintReport)
    monkeypatch.setattr(results, "MAX_LINT_CACHE_BYTES", 2 * 4096)
    cache.prune()
    assert [key for key in range(5) if cache.find(key, LintReport)] == [0, 3]
    assert (cache.folder / "CACHEDIR.TAG").exists()


def test_a_result_past_the_limit_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "MAX_LINT_RESULT_BYTES", 10)
    ResultCache(tmp_path).store(1, LintReport())
    assert not list(tmp_path.iterdir())


@needs("git")
def test_git_and_backups_skip_the_cache(lint):
    lint()
    shutil.rmtree(".git")
    subprocess.run(["git", "init", "-q"], check=True)
    assert b"tilewright_cache" not in subprocess.check_output(["git", "status", "--short"])
    assert (FOLDER.parent / "CACHEDIR.TAG").read_text().startswith("Signature: 8a477f59")


def test_the_flags_and_the_variable_choose_the_folder(lint, write, monkeypatch):
    expected = lint("--no-cache")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", "~/one")
    assert lint() == lint("--cache-dir", "two") == expected
    cache_folders.create(Path("two/host-builds"))
    write("two/host-builds/prelude.h", "// not the user's source")
    assert lint() == lint("--cache-dir", "two") == (expected[0], set())
    assert not FOLDER.parent.exists()
    assert [path.name for path in Path("one").iterdir()] == ["lint-results"]


def test_python_and_the_service_use_no_cache_and_no_workers(lint, api, monkeypatch):
    import tilewright
    from tilewright.tasks import SERIAL

    runners, outcomes = [], Runner.outcomes
    monkeypatch.setattr(
        Runner, "outcomes", lambda r, tasks: runners.append(r) or outcomes(r, tasks)
    )
    tilewright.lint(paths=["."])
    body = {"chip": "910b2", "files": [{"path": A, "text": KERNEL}]}
    assert api.post("/v1/lint", json=body).status_code == 200
    assert runners and all(each is SERIAL for each in runners)
    assert (SERIAL.jobs, SERIAL.cache, FOLDER.parent.exists()) == (1, None, False)


def test_values_that_python_calls_equal_have_different_keys():
    values = [1, 1.0, True, "1", {"a": 1, "b": 2}, {"b": 2, "a": 1}]
    assert len(set(map(key_of, values))) == len(values)


def test_each_rule_is_in_the_file_of_its_name():
    assert sorted(all_rule_names()) == sorted(rule.name for rule in RULES)
