"""C++ semantics. Each program leaves a number in `v`, which a copy's descriptor then shows."""

# ruff: noqa: E501

import pytest

SHOW = "DataCopyPad(yGm, ub, DataCopyExtParams{2, 4, 0, v, 0});"

# fmt: off
PROGRAMS = [
    ("", "int v = -7 / 2 + 10;", 7),
    ("", "int v = -7 % 3 + 10;", 9),
    ("", "uint8_t a = 200, b = 100; int v = a + b;", 300),
    ("", "uint8_t a = 200; a += 100; int v = a / 1 % 256;", 44),
    ("", "uint32_t a = 1; int v = -1 < a ? 1 : 2;", 2),
    ("", "int64_t a = 1; uint32_t b = 2; int v = a - b < 0;", 1),
    ("", "int v = (0x1F & ~7u) | 1 << 6 | 010;", 88),
    ("", "int v = 1'000 * 2.5f;", 2500),
    ("", "int i = 1; int v = i++ * 10; v += ++i;", 13),
    ("", "int v = sizeof(half) + sizeof(int64_t) + sizeof(unsigned short);", 12),
    ("", "int a[] = {3, 5, 7}; int v = sizeof(a[0]); for (int e : a) v += e;", 19),
    ("", "int v = 0; int &r = v; int *p = &v; r += 2; *p += 3;", 5),
    ("", "int v = 0; switch (2) { case 1: v = 1; case 2: v += 2; case 3: v += 3; break; default: v = 9; }", 5),
    ("", "int v = 0; do { v++; if (v == 2) continue; if (v > 3) break; } while (true);", 4),
    ("", "int n = 3; auto f = [&](int a) { n += a; return n; }; f(2); int v = f(1);", 6),
    ("", "int v = 0; for (int i = 0; i < 1000000; i++) { v += 3; }", 3_000_000),
    ("", "int v = 0; for (uint32_t left = 70000; left != 0; left -= 7) { v++; }", 10_000),
    ("", "int v = 1; if (t.flag) { v = 5; } else { v = 5; }", 5),
    ("", "int v = 1; if (t.flag) { v = 5; }", None),
    ("", "int v = 0; for (int i = 0; i < t.n; i++) { v++; }", None),
    ("", "int v = 0; for (int i = 0; i < 100000; i++) { if (i == 777) v = 1; }", None),
    ("", "int v = 0; for (int i = 0; i < 100000; i++) { if (++v == 5000) v = 0; }", None),
    ("", "int v = 0; Fill(v);", None),
    ("", "int v = 3; Fill(&v);", None),
    ("", "int a[2] = {1, 1}; a[t.i] = 2; int v = a[0];", None),
    ("int F(int k) { if (k) return 1; return 2; }", "int v = F(t.flag);", None),
    ("void F(int k, int &o) { if (k) return; o = 2; }", "int v = 1; F(t.flag, v);", None),
    ("void F(int &o, int by = 4) { o += by; }", "int v = 1; F(v); F(v, 2);", 7),
    ("int F(int) { return 1; } int F(float) { return 2; }", "int v = F(1.0f) * 10 + F(1);", 21),
    ("enum class E { A, B = 4, C }; enum { D = 9 };", "int v = (int)E::C + D;", 14),
    ("namespace a::b { constexpr int N = 3; } namespace c = a::b;", "int v = c::N;", 3),
    ("namespace a { constexpr int N = 3; } using a::N;", "int v = N;", 3),
    ("struct P { int a = 1, b = 2; };", "P p{5}; P q = p; q.b = 7; int v = p.a + p.b + q.b;", 14),
    ("struct P { int a, b; };", "P p = {.b = 4}; auto [m, n] = p; int v = m + n;", 4),
    ("typedef struct { uint32_t a; } P;", "P p{6}; int v = p.a;", 6),
    ("struct B { int a; B(int n) : a(n) {} }; struct D : B { D() : B(8) {} };", "D d; int v = d.a;", 8),
    ("struct F { int operator()(int n) { return n + 1; } };", "F f; int v = f(2);", 3),
    ("template <class T> int S(LocalTensor<T> &) { return sizeof(T); }", "int v = S(ub);", 4),
    ("template <class T> struct W { static constexpr int n = 1; };"
     "template <> struct W<half> { static constexpr int n = 2; };",
     "int v = W<half>::n * 10 + W<float>::n;", 21),
    ("template <class T, int N> struct K { int F(); };"
     "template <class U, int M> int K<U, M>::F() { return sizeof(U) * M; }",
     "K<half, 3> k; int v = k.F();", 6),
    ("template <int N> constexpr int F() { if constexpr (N) return N * F<N - 1>(); else return 1; }",
     "int v = F<4>();", 24),
    ("template <class T> using Wide = typename std::conditional<std::is_same<T, half>::value, float, T>::type;",
     "int v = sizeof(Wide<half>) * 10 + sizeof(Wide<int8_t>);", 41),
    ("template <class D> struct B { int F() { return static_cast<D *>(this)->G(); } };"
     "struct D : B<D> { int n = 6; int G() { return n; } };", "D d; int v = d.F();", 6),
    ("#define CAT(a, b) a##b\n#define SUM(a, ...) (a + F(__VA_ARGS__))\nint F(int a, int b) { return a * b; }",
     "int n1 = 2; int v = SUM(CAT(n, 1), 3, 4);", 14),
    ("#define TWICE(a) (2 * (a))\n#define ALIAS TWICE", "int v = ALIAS(TWICE(3));", 12),
    ("#if __NPU_ARCH__ == 3510\n#define N 1\n#elif defined(__DAV_C220_VEC__)\n#define N 2\n#endif", "int v = N;", 2),
    ("", "int v = 4; this is not C++ @; ", 4),
]
# fmt: on


@pytest.mark.parametrize(("before", "body", "expected"), PROGRAMS, ids=range(len(PROGRAMS)))
def test_program_gives(lint, before, body, expected):
    (copy,) = lint(f"{body}\n{SHOW}", before).copies
    assert {field.name: field.value for field in copy.fields}["dstStride"] == expected


def test_the_last_iteration_of_a_long_loop_is_checked(errors):
    loop = "for (uint64_t i = 0; i < t.n; i += 64) DataCopy(yGm[i], ub, min(64, t.n - i));"
    assert errors(loop, n=64 * 10**7) == []
    assert errors(loop, n=64 * 10**7 + 3) == ["copy-size-unaligned"]


def test_a_dropped_tail_is_found_after_a_long_loop(errors):
    loop = """yGm.SetGlobalBuffer((__gm__ float *)y, t.n);
    for (int i = 0; i < t.n / 64; i++) {{ DataCopy(yGm[i * 64], ub, 64); {} }}""".format
    late = "if (i == 777) DataCopy(yGm[t.n - 8], ub, 8);"
    assert errors(loop(""), n=64 * 2000 + 8, blockDim=1) == ["tail-dropped"]
    assert errors(loop(""), n=64 * 2000, blockDim=1) == []
    assert errors(loop(late), n=64 * 2000 + 8, blockDim=1) == []


def test_a_loop_is_not_skipped_past_its_break(errors):
    loop = "for (int i = 0; i < 9999999; i++) { DataCopy(ub[i * 8], xGm, 8); if (i == 900) break; }"
    assert errors(loop) == []


def test_the_last_working_core_is_found_among_idle_ones(errors):
    body = """uint32_t at = GetBlockIdx() * 64;
    if (at < t.n) DataCopy(yGm[at], ub, min(64, t.n - at));"""
    assert errors(body, n=64 * 700 + 3, blockDim=2000) == ["copy-size-unaligned"]


def test_host_code_gives_template_arguments_and_the_launch_width(lint_files):
    text = """template <class T, int N> __global__ __aicore__ void k(GM_ADDR y, uint32_t n) {
        AscendC::GlobalTensor<T> gm;
        gm.SetGlobalBuffer((__gm__ T *)y);
        AscendC::LocalTensor<T> ub(AscendC::TPosition::VECCALC, 0, N);
        AscendC::Duplicate(ub, (T)0, N);
        AscendC::PipeBarrier<PIPE_ALL>();
        AscendC::DataCopy(gm[AscendC::GetBlockIdx() * n], ub, N);
    }
    void run(uint8_t *y, uint32_t n) { k<half, 64><<<4, nullptr, stream>>>(y, n); }
    int main() { run(nullptr, 48); }"""
    assert [f.rule for f in lint_files({"k.asc": text}).findings] == ["core-overlap"]
