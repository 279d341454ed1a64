"""Each translation unit is checked by itself, with the files that it can include."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tilewright.reader import Sources
from tilewright.reader.front.outline import included_name, outline
from tilewright.reader.front.tokens import lex

PIECES = [
    *('#include "a.h"', "# include <b/c.h>", "#", "include", '"d.h"', "\n", "\n", "\r", " ", "x "),
    *("//", "/*", "*/", '"', "'\"'", ' R"(', ')"', "\\\n"),
]
HELPER = """
__aicore__ inline void Load(AscendC::LocalTensor<half> local, AscendC::GlobalTensor<half> gm, int n)
{ AscendC::DataCopy(local, gm, n); }
"""
KERNEL = """
#include "helper.h"
extern "C" __global__ __aicore__ void k(GM_ADDR x) {
    AscendC::TPipe pipe;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    AscendC::GlobalTensor<half> gm;
    gm.SetGlobalBuffer((__gm__ half*)x);
    pipe.InitBuffer(buffer, 8192);
    Load(buffer.Get<half>(), gm, COUNT);
}
"""


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), max_size=12))
def test_the_outline_has_the_includes_that_the_lexer_finds(lines):
    text, names = "\n".join(lines), {"a.h", "b/c.h", "d.h"}
    lexed = {included_name(line.tokens) for line in lex("", text).lines if line.is_directive}
    assert outline(text).includes & names == lexed & names


def test_a_unit_needs_what_it_includes_or_tests_and_nothing_else():
    texts = {
        "k.cpp": '#include "a.h"\n/*\n#include "old.h"\n*/',
        "a.h": '#include "k.cpp"\n#if __has_include("b.h")\n#endif',
        "b.h": "",
        "old.h": "",
    }
    sources = Sources(texts)
    assert sources.roots() == ["b.h", "old.h", "a.h"]
    assert sources.needed_by("k.cpp") == ["a.h", "b.h", "k.cpp"]


@pytest.mark.parametrize("values", [{}, {"n": 3}])
def test_a_function_alone_adds_nothing_once_a_kernel_has_called_it(lint_files, values):
    files = {"helper.h": HELPER, "k.cpp": KERNEL.replace("COUNT", "16")}
    expected = lint_files(files, **values)
    report = lint_files(files | {"other.h": '#include "helper.h"'}, **values)
    assert report.coverage == expected.coverage and report.coverage.complete
    assert [f for f in report.findings if f.severity != "note"] == []


def test_a_shared_header_is_reported_once_and_is_checked_only_if_every_kernel_was(lint_files):
    counts = {"a.cpp": "3", "b.cpp": "5", "c.cpp": "Unknown()"}
    kernels = {name: KERNEL.replace("COUNT", count) for name, count in counts.items()}
    report = lint_files({"helper.h": HELPER, **kernels})
    assert [f.path for f in report.findings if f.severity == "error"] == ["helper.h"]
    assert [copy.checked for copy in report.copies] == [False]
    assert (report.coverage.copies_seen, report.coverage.copies_checked) == (1, 0)
