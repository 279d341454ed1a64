"""Coverage, budgets, positions, suppression, values and files."""

import pytest

from benchmarks.source_lint import HOSTILE
from cost_model.errors import InputError
from tilewright.linter.source.includes import read_sources
from tilewright.linter.values import candidates

BAD_COPY = "DataCopy(yGm, ub, 3);"


def test_coverage_names_what_is_missing(lint):
    body = "DataCopy(ub, xGm[xGm.GetValue(0)], 64); DataCopy(yGm, ub, t.rowFactor * sizeof(T));"
    summary = lint(body).coverage.summary
    assert summary == "checked 1 of 2 copies; give `T` and `rowFactor` to check the rest"
    assert lint(body, rowFactor=8, T="fp16").coverage.summary == "checked 2 of 2 copies"


def test_a_copy_shows_its_fields_and_bytes(lint):
    (copy,) = lint("DataCopy(ub, xGm, {4, 2, 6, 0});").copies
    assert (copy.src, copy.dst, copy.moved_bytes, copy.checked) == ("gm", "ub", 256, True)
    assert (copy.fields[2].name, copy.fields[2].unit) == ("srcStride", "32 B blocks, gap")


def test_the_budget_holds_queues_and_hand_placed_tensors(lint):
    body = """TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, 2, 100);
        auto top = LocalTensor<half>(TPosition::VECCALC, 70000 / 32 * 32, 9);"""
    (budget,) = lint(body).budgets
    assert (budget.used_bytes, budget.complete) == (65536 + 256 + 32, True)
    assert [(b.name, b.address, b.buffers, b.buffer_bytes) for b in budget.buffers] == [
        ("buf", 0, 1, 65536),
        ("queue", 65536, 2, 128),
        ("top", 69984, 1, 32),
    ]


def test_columns_count_characters(lint):
    (finding,) = lint(f"/* 搬出 */ {BAD_COPY}").findings
    assert (finding.line, finding.column, finding.end_column) == (14, 14, 34)


@pytest.mark.parametrize(
    ("body", "left"),
    [
        (f"{BAD_COPY} // tilewright: ignore[copy-size-unaligned]", 0),
        (f"// tilewright: ignore\n{BAD_COPY}", 0),
        ("DataCopy(yGm, ub,\n3); /* Tilewright: IGNORE [wrong-unit, copy_size_unaligned] */", 0),
        (f"{BAD_COPY}\n\n// tilewright: ignore-file[copy-size-unaligned]", 0),
        (f"{BAD_COPY} // tilewright: ignore[wrong-unit]", 1),
        (f"int a; // tilewright: ignore\n{BAD_COPY}", 1),
    ],
)
def test_suppression(lint, body, left):
    assert len(lint(body).findings) == left


NAMING_ONE_RULE = [
    'ignore["{}"]',
    "ignore[`{}`]",
    "ignore-line[{}]",
    "ignore-next-line[{}]",
    "ignore_file[{}]",
    "ignore {}",
    "ignore-file {}",
    "ignore the {} error",
    "ignore: {} because the host pads it",
    "ignore={}",
    "ignore({}) the host pads it",
    "ignore【{}】",
    "ignore[{}",
]


@pytest.mark.parametrize("form", NAMING_ONE_RULE)
def test_a_comment_that_names_a_rule_suppresses_no_other(lint, form):
    def left(rule):
        return [f.rule for f in lint(f"// tilewright: {form.format(rule)}\n{BAD_COPY}").findings]

    assert (left("copy-size-unaligned"), left("small-transfer")) == ([], ["copy-size-unaligned"])


@pytest.mark.parametrize(
    "text", ["ignore", "ignore -- all is well-aligned", "ignore 误报", "ignore-all", "ignore[*]"]
)
def test_a_comment_that_names_no_rule_suppresses_all(lint, text):
    assert not lint(f"{BAD_COPY} /* tilewright: {text} */").findings


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ignore[copy-size-unalined]", "did you mean `copy-size-unaligned`?"),
        ("ignore smal-transfer", "did you mean `small-transfer`?"),
        ("ignore-begin", "`ignore-begin` is not known"),
        ("ignore-small-transfer", "is not known"),
        ("ignore[]", "names no rule"),
        ("ignore: it is fine", "names no rule"),
    ],
)
def test_a_comment_that_cannot_be_read_suppresses_nothing(lint, text, words):
    error, note = lint(f"{BAD_COPY} // tilewright: {text}").findings
    assert (error.rule, note.rule) == ("copy-size-unaligned", "invalid-suppression")
    assert note.message.startswith("this comment suppresses nothing")
    assert words in note.message


def test_a_misspelt_rule_leaves_the_others_of_its_comment_suppressed(lint):
    (note,) = lint(f"{BAD_COPY} // tilewright: ignore[copy-size-unaligned, wrong-unti]").findings
    assert note.message == "`wrong-unti` is not a rule; did you mean `wrong-unit`?"


def test_a_misspelt_value_is_noted(lint):
    (finding,) = lint("DataCopy(yGm, ub, t.rowFactor);", rowfactor=8).findings
    assert (finding.rule, finding.severity) == ("unused-value", "note")
    assert "did you mean `rowFactor`" in finding.message


HEADER = """#pragma once
template <typename T> class Op {
public:
    __aicore__ inline void Init(GM_ADDR y, const Tiling *tiling) {
        n = tiling->rank;
        gm.SetGlobalBuffer((__gm__ T *)y);
        pipe.InitBuffer(buf, 1024);
    }
    __aicore__ inline void Process() { AscendC::DataCopy(gm, buf.Get<T>(), n); }
    AscendC::TPipe pipe;
    AscendC::TBuf<> buf;
    AscendC::GlobalTensor<T> gm;
    uint32_t n;
};
"""
ENTRY = """#include "inc/op.h"
__global__ __aicore__ void k(GM_ADDR y, GM_ADDR raw) {
    GET_TILING_DATA(t, raw); Op<float> op; op.Init(y, &t); op.Process();
}"""


@pytest.mark.parametrize("resave", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_values_flow_across_files(lint_files, resave):
    (finding,) = lint_files(
        {"a/k.cpp": resave(ENTRY), "a/inc/op.h": resave(HEADER)}, rank=4
    ).findings
    assert (finding.path, finding.line, finding.column) == ("a/inc/op.h", 9, 40)


def test_a_kernel_class_with_no_entry_is_driven(lint_files):
    assert lint_files({"op.h": HEADER}).coverage.missing_values == ("T", "rank")
    (finding,) = lint_files({"op.h": HEADER}, rank=4, T="float").findings
    assert (finding.rule, finding.severity) == ("copy-size-unaligned", "error")


def test_a_function_alone_is_checked_for_what_it_decides(lint_files):
    text = "void Store(GlobalTensor<half> gm, LocalTensor<half> ub) { DataCopy(gm, ub, 100); }"
    assert [f.rule for f in lint_files({"util.h": text}).findings] == ["copy-size-unaligned"]


def test_only_the_given_files_exist_unless_read_from_disk(lint_files, tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/op.h").write_bytes("// 搬运\n".encode("gbk") + HEADER.encode())
    (tmp_path / "k.cpp").write_text(ENTRY)
    assert lint_files({str(tmp_path / "k.cpp"): ENTRY}).coverage.copies_seen == 0
    files = {file.path: file.text for file in read_sources([tmp_path / "k.cpp"])}
    assert lint_files(files, rank=8).coverage.summary == "checked 1 of 1 copy"


@pytest.mark.parametrize("name", HOSTILE)
def test_input_built_to_hang_ends_with_a_note(lint_files, name):
    findings = lint_files({"k.cpp": HOSTILE[name]}).findings
    assert {(f.rule, f.severity) for f in findings} == {("not-evaluated", "note")}


@pytest.mark.parametrize(
    ("given", "values"),
    [
        (" 0x20 ", (32,)),
        ("[1，2, 8]", (1, 2, 8)),
        (["half", "4..6"], ("half", 4, 5, 6)),
        ("64..256:64", (64, 128, 192, 256)),
        ("True", (True,)),
    ],
)
def test_values_as_typed(given, values):
    assert candidates("n", given) == values


def test_a_long_range_is_tried_at_its_edges():
    tried = candidates("n", "1..100000")
    assert len(tried) < 100
    assert {1, 15, 16, 17, 4095, 4096, 65536, 100000} <= set(tried)


@pytest.mark.parametrize("given", ["", "9..1", "1,000", "3 apples", []])
def test_a_bad_value_is_refused_by_name(given):
    with pytest.raises(InputError, match=r"^values\.n: "):
        candidates("values.n", given)


@pytest.mark.parametrize(
    ("given", "first"),
    [("1024..32768:1024", 20480), ("16..32768:16", 20016), ("1024,32768", 32768)],
)
def test_a_range_names_the_value_at_which_an_error_begins(lint, given, first):
    body = "DataCopy(ub, xGm, t.n > 20000 ? t.n : 128);"
    (finding,) = lint(body, n=given).findings
    assert finding.severity == "error"
    assert finding.message.startswith(f"with n={first}: ")


@pytest.mark.parametrize("name", ["block_dim", "BLOCK_DIM", "blokDim"])
def test_a_misspelt_launch_width_is_noted(lint, name):
    (finding,) = lint("int block_dim = 1;", **{name: 48}).findings
    assert finding.message.endswith("did you mean `blockDim`?")


def test_a_copy_in_the_middle_of_a_long_loop_is_reached(errors):
    body = f"for (int i = 0; i < 1000; i++) {{ if (i == 500) {{ {BAD_COPY} }} }}"
    assert errors(body) == ["copy-size-unaligned"]


@pytest.mark.parametrize(
    ("cols", "work", "severity"),
    [(5000, "ReduceSum", "note"), (200, "ReduceSum", "note"), (5000, "Add", "warning")],
)
def test_rows_off_the_grid_are_only_noted(lint, cols, work, severity):
    body = f"""for (int i = 0; i < 8; i++) {{
        DataCopy(ub, xGm[i * {cols}], {cols}); {work}(ub, ub, ub[8000], {cols}); }}"""
    assert [f.severity for f in lint(body).findings if f.rule == "gm-misaligned"] == [severity]


@pytest.mark.parametrize(("calls", "severity"), [(1, "note"), (200, "warning")])
def test_a_minor_bank_conflict_is_only_noted(lint, calls, severity):
    found = lint(f"for (int i = 0; i < {calls}; i++) Add(ub[8192], ub, ub[4096], 4096);").findings
    assert [f.severity for f in found if f.rule == "bank-conflict"] == [severity]
