"""What the vendor's build decides: macros, template arguments, headers and true sizes."""

import pytest

from tilewright.linter.source.includes import read_sources

KEYED = """#include "kernel_operator.h"
using namespace AscendC;
ASCENDC_TPL_ARGS_DECL(Op,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16),
    ASCENDC_TPL_UINT_DECL(ROWS, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4, 10, 20),
    ASCENDC_TPL_BOOL_DECL(TWICE, 0, 1), );
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(TWICE, 0, 1)));
template <typename Item, int N, bool Twice>
__global__ __aicore__ void op(GM_ADDR x)
{
    TPipe pipe;
    TBuf<TPosition::VECCALC> buf;
    pipe.InitBuffer(buf, 32 * N * sizeof(Item) * (Twice ? 2 : 1));
}
"""


@pytest.mark.parametrize(
    ("key", "used_bytes"),
    [
        (0, [32 * 2 * 4]),
        (1 | 2 << 8, [32 * 4 * 2]),
        (4 << 8 | 1 << 12, [32 * 20 * 8]),
        (5 << 8, []),
    ],
)
def test_template_arguments_come_from_the_key(lint_files, key, used_bytes):
    report = lint_files({"op.cpp": KEYED}, tilingKey=key)
    assert [budget.used_bytes for budget in report.budgets] == used_bytes
    assert not report.findings


@pytest.mark.parametrize("values", [{"DTYPE_X": "bf16"}, {"ORIG_DTYPE_X": "DT_BF16"}])
def test_one_type_macro_gives_the_other(lint, values):
    before = (
        "using T = DTYPE_X;\n#if ORIG_DTYPE_X == DT_BF16\n#define N 16\n#else\n#define N 8\n#endif"
    )
    report = lint("DataCopy(ub, xGm, N * sizeof(T));", before, **values)
    assert [copy.moved_bytes for copy in report.copies] == [128]
    assert not report.findings


def test_a_header_is_found_where_the_build_installs_it(tmp_path, lint_files):
    texts = {
        "CMakeLists.txt": "",
        "norm/one/op_kernel/one.cpp": '#include "../two/sizes.h"\n' + KEYED.replace("32 *", "K *"),
        "quant/two/op_kernel/sizes.h": "constexpr int K = 64;",
    }
    for path, text in texts.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    files = read_sources([tmp_path / "norm/one/op_kernel/one.cpp"])
    report = lint_files({file.path: file.text for file in files}, tilingKey=0)
    assert report.budgets[0].used_bytes == 64 * 2 * 4


@pytest.mark.parametrize(
    ("declared", "true_bytes", "found"), [(1, 4096, []), (1024, 2048, ["copy-out-of-bounds"])]
)
def test_the_true_size_is_the_bound(errors, declared, true_bytes, found):
    body = f"xGm.SetGlobalBuffer((__gm__ float *)x, {declared}); DataCopy(ub, xGm, 1024);"
    assert errors(body, **{"x:bytes": true_bytes}) == found


@pytest.mark.parametrize(
    ("start", "count", "found"),
    [(0, 512, []), (0, 496, ["tail-dropped"]), (8, 504, ["tail-dropped"])],
)
def test_every_byte_of_a_true_size_is_written(errors, start, count, found):
    body = f"DataCopy(yGm[GetBlockIdx() * 512 + {start}], ub, {count});"
    assert errors(body, blockDim=4, **{"y:bytes": 8192}) == found


@pytest.mark.parametrize(
    ("body", "is_refilled"),
    [
        ("for (int i = 0; i < 64; i++) { DataCopy(ub[t.at + i * 64], xGm[i * 128], 64); }", False),
        ("for (int i = 0; i < 64; i++) { if (i == 0) { DataCopy(ub, xGm, 4096); } }", False),
        ("Abs(ub, ub, 512); for (int i = 0; i < 64; i++) DataCopy(yGm[i * 512], ub, 512);", False),
        (
            "for (int i = 0; i < 64; i++) { Abs(ub, ub, 512); DataCopy(yGm[i * 512], ub, 512); }",
            True,
        ),
        (
            "for (int i = 0; i < 64; i++) { DataCopy(ub, xGm[i * 512], 512); Abs(ub, ub, 512); }",
            True,
        ),
    ],
)
def test_a_buffer_that_is_filled_once_needs_no_second(lint, body, is_refilled):
    assert ("single-buffer" in [finding.rule for finding in lint(body).findings]) == is_refilled


@pytest.mark.parametrize(
    ("path", "chip", "severity"),
    [
        ("op/op_kernel/arch35/op.cpp", "910b2", "warning"),
        ("op/op_kernel/arch35/op.cpp", "950pr", "error"),
        ("arch35/op/op_kernel/op.cpp", "910b2", "error"),
    ],
)
def test_a_kernel_for_another_chip_gets_no_error(lint_files, path, chip, severity):
    text = """__global__ __aicore__ void op(GM_ADDR x) {
        TPipe pipe; TBuf<TPosition::VECCALC> buf; pipe.InitBuffer(buf, 300000); }"""
    (finding,) = lint_files({path: text}, chip=chip).findings
    assert (finding.rule, finding.severity) == ("buffer-overflow", severity)
