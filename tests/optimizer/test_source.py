"""Finding constants, writing other values, and the diff."""

import subprocess

import pytest

from cost_model import InputError, find_chip
from tests.marks import needs
from tilewright.diffs import diff_of
from tilewright.inspection import read_operator
from tilewright.optimizer.arithmetic import evaluate, respelled
from tilewright.optimizer.proposals import role_of
from tilewright.optimizer.scanner import ScannedFile
from tilewright.optimizer.source import OperatorSource
from tilewright.optimizer.variables import constants_named, read_variables
from tilewright.reader import Integer

CHIP = find_chip("910b2")


@pytest.fixture
def source(tmp_path):
    def make(kernel, host=""):
        for part, text in (("op_kernel", kernel), ("op_host", host)):
            (tmp_path / part).mkdir(exist_ok=True)
            (tmp_path / part / "a.cpp").write_text(text)
        return OperatorSource(read_operator(tmp_path), CHIP, None)

    return make


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("#define A 64U // 64 elements", {"A": "64U"}),
        ("  #  define A \\\r\n  (8 * 1024) /* B */\r\n", {"A": "(8 * 1024)"}),
        ("#define F(x) 3\n#define EMPTY\n", {}),
        (
            "\xef\xbb\xbfconstexpr int A = 1'024, B{2}, C = A * 2;",
            {"A": "1'024", "B": "2", "C": "A * 2"},
        ),
        ("class K { public: static uint32_t const A = {4}; };", {"A": "4"}),
        ("namespace n { inline constexpr std::size_t A(16); }", {"A": "16"}),
        (
            "template <typename T> void f(const int a = 1, int b = 2) { const int A = 3; }",
            {"A": "3"},
        ),
        ("BEGIN(x)\nconstexpr int A = 5;", {"A": "5"}),
        ("enum : int { A = 256, B = 2, C, D = 9, };", {"A": "256", "D": "9"}),
        ('// const int A = 1;\nconst char *s = "const int B = 2;"; int c = 3;', {}),
        ("void f() { if constexpr (A) { g(); } }", {}),
        ("const int A = ", {}),
    ],
)
def test_definitions(code, expected):
    file = ScannedFile("a.h", code.encode("latin-1"))
    assert {each.name: file.text[each.start : each.end] for each in file.definitions} == expected


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("64U", 128, "128U"),
        ("8 * 1024", 12288, "12 * 1024"),
        ("1024u * 8u", 12288, "1024u * 12u"),
        ("(8 * 1024)", 1536, "1536"),
        ("1 << 10", 4096, "1 << 12"),
        ("1UL << 10", 3072, "3072UL"),
        ("0x100", 4096, "0x1000"),
        ("4 * BLOCK", 512, "16 * BLOCK"),
        ("static_cast<uint32_t>(2048 / sizeof(half))", 256, "256"),
        ("false", 1, "true"),
    ],
)
def test_a_value_is_written_in_the_style_of_the_old_one(text, value, expected):
    assert respelled(text, value, {"BLOCK": Integer(32)}.get) == expected


@pytest.mark.parametrize("text", ["0.5f", "1e3", "f(2)", "UNKNOWN + 1", "1 / 0", "09", "(" * 300])
def test_what_is_not_a_whole_number(text):
    assert evaluate(text) is None


def test_a_constant_has_its_declared_type(source):
    files = source("const uint32_t A = 8; const int B = (A - 9) / 2, TILE = 1000 & ~31;")
    assert [constants_named(files, name)[0].current for name in ("B", "TILE")] == [2**31 - 1, 992]


@pytest.mark.parametrize(
    ("vary", "expected"),
    [
        ("T=256,64", (64, 256)),
        (" T = 64..256:64 ", (64, 128, 192, 256)),
        ("T=1..3，8*1024,0x10U", (1, 2, 3, 16, 8192)),
        ("T", None),
    ],
)
def test_values_to_vary(source, vary, expected):
    [(variable, values)] = read_variables(source("#define T 64", "const int T = 64;"), [vary], ())
    assert (values, len(variable.definitions)) == (expected, 2)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("TYLE=1", "did you mean TILE"),
        ("TILE=9..1", "is empty"),
        ("TILE=1-8", "LOW..HIGH"),
        ("TILE=1,024", "leading zero"),
        ("TILE=", "not a whole number"),
        ("TILE=1..2000000000", "limit of 65536"),
        ("SMALL=300", "can hold only 0 to 255"),
        ("RATIO=1", "`0.5f` at op_kernel/a.cpp:4"),
        ("N=1", "N@op_kernel/a.cpp:5 is 1, N@op_host/a.cpp:1 is 2"),
        ("TILE=1 TWICE=2", "computed from another"),
        ("TILE=1 TILE=2", "given twice"),
        ("SET=2", "also set by --define"),
    ],
)
def test_what_cannot_be_varied(source, vary, message):
    kernel = """const int TILE = 64;
        const int TWICE = 2 * TILE;
        const uint8_t SMALL = 1;
        const float RATIO = 0.5f;
        const int N = 1, SET = 1;"""
    with pytest.raises(InputError, match=message):
        read_variables(source(kernel, "const int N = 2;"), vary.split(), ["SET"])


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        ("defined(__NPU_ARCH__) && (__NPU_ARCH__ == 3510 || __NPU_ARCH__ == 2002)", [4]),
        ("!(__CCE_AICORE__ < 220)", [2]),
        ("0", [4]),
        ("defined(FAST) && __NPU_ARCH__ == 3510", [4]),
        ("defined(FAST)", [2, 4]),
    ],
)
def test_a_branch_for_another_chip_is_left_alone(source, condition, lines):
    files = source(f"#if {condition}\n#define T 64\n#else\n#define T 64\n#endif\n")
    assert [each.line for each in constants_named(files, "T")[0].definitions] == lines


def test_one_of_two_constants_with_one_name(source):
    found = read_variables(source("#define N 1", "const int N = 2;"), ["N@op_host/a.cpp=3"], ())
    assert [each.path for each in found[0][0].definitions] == ["op_host/a.cpp"]


@pytest.mark.parametrize(
    ("definition", "use", "role"),
    [
        ("BLOCK_DIM = 8", "context->SetBlockDim(X);", "cores"),
        ("kFanOut = 4", "uint32_t cores = std::min(X, aiv);", "cores"),
        ("USED_CORE_NUM = 4", "context->SetBlockDim(n < X ? n : X);", "cores"),
        ("kLanes = 1", "pipe.InitBuffer(q, X, 512);", "buffers"),
        ("USE_DOUBLE_BUFFER = 0", "", "buffers"),
        ("TILE_NUM = 8", "", "tile"),
        ("kRowsPerStep = 1", "", "tile"),
        ("MIN_ELEMS_PER_CORE = 1024", "", "tile"),
        ("kSpan = 256", "uint32_t n = X; tiling.set_n(n);", "size"),
        ("BLOCK_SIZE = 32", "tiling.set_n(n / X * X);", None),
        ("BLOCK_SIZE = 512", "tiling.set_n((n + X - 1) / X * X);", None),
        ("TILE_ALIGN_BYTES = 512", "", None),
        ("TILING_KEY_TILE = 1", "", None),
        ("SMALL_TILE = 2", "context->SetTilingKey(X);", None),
        ("INPUT_X = 1", "context->GetInputShape(X);", None),
        ("UB_SIZE = 192 * 1024", "tiling.set_n(X / 4);", None),
        ("RESERVED_UB = 8192", "tiling.set_n(ub - X);", None),
        ("HEAD_DIM = 128", "pipe.InitBuffer(b, X * 2);", None),
        ("DOUBLE_BUFFER = 2", "pipe.InitBuffer(q, X, 512);", None),
        ("maxBufferNum = 4", "int n = X; while (!fits(n)) n--; tiling.set_n(n);", "buffers"),
        ("MAX_QUEUE_DEPTH = 6", "tiling.set_n(std::min(X, ub / tile));", "buffers"),
        ("MAX_BUFFER_NUM = 3", "tiling.set_n(ub / X);", None),
        ("TANH_BUF_NUM = 4", "tiling.set_n(ub / X);", None),
        ("MAX_CORE_NUM = 40", "uint32_t counts[X]; context->SetBlockDim(n);", None),
        ("NUM_1024 = 1024", "tiling.set_n(X);", None),
    ],
)
def test_a_choice_is_told_from_a_fact(source, definition, use, role):
    name = definition.split()[0]
    files = source("", f"constexpr int {definition};\nvoid f() {{ {use.replace('X', name)} }}")
    assert role_of(files, CHIP, constants_named(files, name)[0]) == role


GBK = "// 分块大小".encode("gbk")


@needs("patch")
@pytest.mark.parametrize(
    ("old", "encoding"),
    [
        (b"a\nb\nc\nd\n#define T 64\ne\n", "utf-8"),
        (b"a\r\n#define T 64\r\nb\r\n", "utf-8"),
        (b"a\n\x0c\n#define T 64", "utf-8"),
        ("\ufeff#define T 64 // 分块\n".encode(), "utf-8"),
        (b"a\nb\n" + GBK + b"\r\n#define T 64\r\nc\nd\n", "utf-8"),
        (b"a\n#define T 64 " + GBK + b"\r\n", "latin-1"),
        (b"#define T 64 // \xff\n", "latin-1"),
    ],
)
def test_patch_applies_the_diff(tmp_path, old, encoding):
    new, path = old.replace(b"64", b"128"), tmp_path / "op_host/my tiling.h"
    path.parent.mkdir()
    path.write_bytes(old)
    diff, found = diff_of({"op_host/my tiling.h": (old, new)})
    subprocess.run(["patch", "-p1", "--fuzz=0"], input=diff.encode(found), cwd=tmp_path, check=True)
    assert (found, path.read_bytes(), list(path.parent.iterdir())) == (encoding, new, [path])
