"""Memory is bounded for each translation unit, however many files there are."""

import gc
import tracemalloc

import pytest

from benchmarks.load import KERNEL
from cost_model.chips import find_chip
from tilewright.linter.positions import Lines
from tilewright.linter.tilings.document import read_documents
from tilewright.reader import units
from tilewright.reader.front import preprocessor, sources, tokens

HEADER = "int a;" * 100


@pytest.fixture
def small_units(monkeypatch):
    for module in (preprocessor, sources, tokens, units):
        monkeypatch.setattr(module, "MAX_UNIT_TOKENS", 500)
    yield
    units._descriptors.cache_clear()  # They were read under the same limit.
    preprocessor._prelude.cache_clear()


def errors_in(report):
    return [(f.path, f.rule) for f in report.findings if f.severity == "error"]


@pytest.mark.parametrize(
    ("read", "text", "most_bytes_per_character"),
    [
        (lambda text: tokens.lex("k.cpp", text), "value = value + 12;\n" * 2000, 40),
        (lambda text: tokens.lex("k.cpp", text), "//" + "a" * 40_000, 5),
        (lambda text: tokens.lex("k.cpp", text), '"' + "a" * 40_000, 5),
        (lambda text: tokens.lex("k.cpp", text), "1" * 40_000, 5),
        (lambda text: read_documents(text, is_json=True), '"' + "a" * 40_000 + '"', 10),
        (Lines, "\n" * 40_000, 10),
    ],
    ids=["code", "comment", "string", "number", "JSON string", "lines"],
)
def test_reading_takes_little_memory(read, text, most_bytes_per_character):
    tokens.lex("warm.cpp", text)  # The table of interned strings may grow once.
    tracemalloc.start()
    try:
        read(text)
        assert tracemalloc.get_traced_memory()[1] < most_bytes_per_character * len(text)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "files",
    [{"a.h": HEADER * 2}, {"a.h": HEADER, "a.cpp": '#include "a.h"\n' * 2}],
    ids=["once", "included twice"],
)
def test_a_file_with_too_many_tokens_is_an_error_and_hides_no_other(lint_files, small_units, files):
    report = lint_files(files | {"k.cpp": KERNEL}, n=1000)
    assert errors_in(report) == [("a.h", "invalid-file"), ("k.cpp", "copy-size-unaligned")]


@pytest.mark.parametrize("rules", ["", "[invalid-file]"])
def test_no_comment_lets_a_file_pass_that_was_not_read(lint_files, small_units, rules):
    report = lint_files({"a.h": f"// tilewright: ignore-file{rules}\n{HEADER * 2}"})
    assert errors_in(report) == [("a.h", "invalid-file")]


def test_a_guarded_header_counts_once(lint_files, small_units):
    files = {"a.h": f"#ifndef A\n#define A\n{HEADER}\n#endif", "a.cpp": '#include "a.h"\n' * 9}
    assert not lint_files(files).findings


def test_files_that_are_read_again_give_the_same_report(lint_files, request):
    files = {f"{n}.cpp": HEADER + KERNEL for n in range(3)}
    files["0.cpp"] += "// tilewright: ignore-file\n"
    roomy = lint_files(files, n=1000)
    request.getfixturevalue("small_units")
    assert lint_files(files, n=1000) == roomy
    assert [path for path, _ in errors_in(roomy)] == ["1.cpp", "2.cpp"]


def test_syntax_trees_of_earlier_units_are_dropped(small_units):
    project = units.Project(find_chip("910b2"), sources.Sources({"a.h": HEADER, "b.h": HEADER}))
    for root in project.sources.roots():
        list(project.launches(root, {}))
    assert {piece.path for piece in project._parsed} == {"b.h", preprocessor.PRELUDE}


def test_nothing_holds_an_earlier_unit_while_the_next_is_parsed(
    lint_files, small_units, monkeypatch
):
    alive, parse = [], units.parse

    def counting(code):
        if code and code[0].span.path.endswith(".cpp"):
            alive.append(sum(type(each) is units.Unit for each in gc.get_objects()))
        return parse(code)

    monkeypatch.setattr(units, "parse", counting)
    gc.collect()
    lint_files({f"{n}.cpp": HEADER + KERNEL for n in range(3)}, n=1000)
    assert alive == [alive[0]] * 3


def test_a_statement_that_may_open_endless_templates_is_not_parsed(lint_files):
    (finding,) = lint_files({"a.h": "a < b, " * 1001}).findings
    assert finding.message == "this file was not read: a statement has more than 1000 unclosed `<`"
