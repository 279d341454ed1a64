"""C++ that real kernels use. In each snippet `n` is 24, as a compiler would find."""

import pytest

SNIPPETS = {
    "virtual call": (
        "struct A { virtual int F() { return 8; } int G() { return F(); } };"
        "struct B : A { int F() override { return 24; } };",
        "B b; int n = b.G();",
    ),
    "pure virtual call through this": (
        "struct A { virtual int F() = 0; int G() { return this->F(); } };"
        "struct B : A { int F() { return 8; } }; struct C : B { int F() { return 24; } };",
        "C c; A *a = &c; int n = a->G();",
    ),
    "a function that is only hidden": (
        "struct A { int F() { return 12; } int G() { return F() + this->F(); } };"
        "struct B : A { int F() { return 8; } };",
        "B b; int n = b.G();",
    ),
    "a hidden function through a pointer to the base": (
        "struct A { int F() { return 24; } }; struct B : A { int F() { return 8; } };",
        "B b; A *a = &b; int n = a->F();",
    ),
    "the base's function by name": (
        "struct A { virtual int F() { return 16; } };"
        "struct B : A { int F() override { return A::F() + 8; } };",
        "B b; int n = b.F();",
    ),
    "static polymorphism": (
        "template <class D> struct A { int F() { return 8; }"
        " int G() { return static_cast<D *>(this)->F(); } };"
        "struct B : A<B> { int F() { return 24; } };",
        "B b; int n = b.G();",
    ),
    "primary with no body": (
        "template <int N, class T = float> struct P;"
        "template <> struct P<1, float> { static constexpr int v = 8; };"
        "template <> struct P<2, float> { static constexpr int v = 24; };",
        "int n = P<2>::v;",
    ),
    "specialized variable": (
        "template <int N> constexpr int v = 8; template <> constexpr int v<2> = 24;",
        "int n = v<2>;",
    ),
    "specialized function with no primary body": (
        "template <int N> int F(); template <> int F<1>() { return 8; }"
        "template <> int F<2>() { return 24; }",
        "int n = F<2>();",
    ),
    "methods of the primary are not the specialization's": (
        "template <class T> struct K { int F(); };"
        "template <class T> int K<T>::F() { return 8; }"
        "template <> struct K<half> { int F(); }; int K<half>::F() { return 24; }",
        "K<half> k; int n = k.F();",
    ),
    "specialized method": (
        "template <class T> struct K { int F() { return 8; } };"
        "template <> int K<half>::F() { return 24; }",
        "K<half> k; int n = k.F();",
    ),
    "overloads by their template parameters": (
        "template <class A, class B> int F() { return 8; }"
        "template <class A> int F() { return 3 * F<A, A>(); }",
        "int n = F<half>();",
    ),
    "template as a parameter": (
        "template <class T, template <class U> class R> int F(const R<T> &a)"
        "{ return IsSameType<R<T>, LocalTensor<T>>::value ? 6 * sizeof(T) : 8; }",
        "int n = F(ub);",
    ),
    "braces as a default": (
        "struct P { int v = 24; }; int F(int a, const P &p = {}) { return p.v; }",
        "int n = F(1);",
    ),
    "template with no arguments": (
        "struct K { template <class T> int F(T a) { return a; } };",
        "K k; int n = k.template F(24);",
    ),
    "bracketed names": ("", "int a = 4, b[1] = {8}; int n = (int)(a) + (b[0]) * 3 - (a);"),
    "cast of a sign": ("using Wide = int64_t;", "int a = -24; int n = (Wide)-a;"),
    "size of an array": ("const float C[] = {1, 2, 3};", "int n = sizeof(C) * 2;"),
    "reference to a field that is not set": (
        "struct K { int v; }; void Set(int &to) { to = 24; }",
        "K k; Set(k.v); int n = k.v;",
    ),
    "bits of a float": ("", "float f = 2.0f; int n = (*(uint32_t *)&f >> 27) * 3;"),
    "bits of an argument": (
        "bool IsTwo(float f) { uint32_t b = *(uint32_t *)&f; return b == 1 << 30; }",
        "int n = IsTwo(2.0f) ? 24 : 8;",
    ),
    "operator on tensors": ("", "ub = ub[64] + ub[128]; int n = 24;"),
    "limits": ("", "int n = std::numeric_limits<int8_t>::max() - 103;"),
    "traits": ("", "int n = std::is_integral_v<uint8_t> && !std::is_signed_v<uint8_t> ? 24 : 8;"),
    "scalar functions": ("", "int n = sqrt(64.0f) * ScalarGetCountOfValue<1>(7);"),
    "size of a tensor": ("", "int n = ub[16360].GetSize();"),
    "event IDs": (
        "",
        "pipe.AllocEventID<HardEvent::V_S>(); int n = 24 * pipe.FetchEventID(HardEvent::V_S);",
    ),
    "header that is not there": (
        '#if __has_include("other.h")\n#define N 8\n#else\n#define N 24\n#endif',
        "int n = N;",
    ),
    "number of a data type": ("", "int n = DT_BF16 - 3;"),
    "lambda": ("", "int n = 8; auto f = [&](auto k) { n *= k; }; f(3);"),
    "inherited constructor": (
        "struct A { int v; A(int a) : v(a) {} }; struct B : A { using A::A; };",
        "B b(24); int n = b.v;",
    ),
    "overloads from a base": (
        "struct A { int F(int a) { return a; } };"
        "struct B : A { using A::F; int F(int a, int b) { return 8; } };",
        "B b; int n = b.F(24);",
    ),
    "pointer to a method": (
        "struct K { int F() { return 24; } };",
        "K k; auto f = &K::F; int n = (k.*f)();",
    ),
    "pointer to a method as a template argument": (
        "template <class T> struct A { template <class C, int (C::*f)(const int &)> int G(C *c); };"
        "template <class T> template <class C, int (C::*f)(const int &)>"
        " int A<T>::G(C *c) { return (c->*f)(8); }"
        "struct B : A<half> { int k = 3; int F(const int &a) { return k * a; }"
        " int H() { return G<B, &B::F>(this); } };",
        "B b; int n = b.H();",
    ),
    "pointer to a method as a parameter": (
        "template <class T> struct K { int k = 3; int F(int a) { return k * a; }"
        " int G(int (K<T>::*f)(int)) { return (this->*f)(8); } int H() { return G(&K<T>::F); } };",
        "K<half> k; int n = k.H();",
    ),
    "pointer to a method in a field": (
        "struct K { int (K::*f)(); int E() { return 8; } int F() { return 24; }"
        " int G() { f = &K::E; f = &K::F; return (this->*f)(); } };",
        "K k; int n = k.G();",
    ),
    "pointer to a method with an alias": (
        "struct K { using Step = int (K::*)(int); typedef int (K::*Old)(int);"
        " int F(int a) { return 12; }"
        " int G(Step f, Old g) { return (this->*f)(1) + (this->*g)(1); } };",
        "K k; int n = k.G(&K::F, &K::F);",
    ),
    "pointer to a function in a variable": (
        "int F(int a) { return 3 * a; }",
        "auto f = &F; int n = f(4) + (*f)(4);",
    ),
    "whether a name is a method": (
        "struct K { void F() {} static void G() {} };"
        "template <class T> constexpr bool is = std::is_member_function_pointer<T>::value;",
        "int n = is<decltype(&K::F)> && !is<decltype(&K::G)> && std::is_class_v<K> ? 24 : 8;",
    ),
    "a base that refers to the derived object": (
        "template <class D> struct A { D &d; A(D &p) : d(p) {} int G() { return d.F(); } };"
        "struct B : A<B> { using Base = A<B>; int k = 8; B() : Base(*this) {} "
        " int F() { return k; } };",
        "B b; b.k = 24; int n = b.G();",
    ),
    "a field that refers to a number": (
        "struct A { int &v; A(int &a) : v(a) {} void Add() { v += 8; } };",
        "int n = 0; A a(n); n = 8; a.Add(); A b = a; b.Add();",
    ),
    "an aggregate of references": (
        "struct A { int &v; int w; }; struct B { int v = 0; int &w = v; };",
        "int n = 8; A a{n, 0}; B b; b.v = 16; a.v += b.w;",
    ),
    "each base is constructed once": (
        "struct A { int v = 0; A() { v += 8; } }; struct B : A { B(int k = 8) { v += k; } };"
        "struct C : B { C() : B(16) {} }; struct D : C { D() : D(1) {} D(int) {} };",
        "D d; int n = d.v;",
    ),
    "addresses of local tensors": (
        "",
        "TQue<TPosition::VECIN, 2> q; pipe.InitBuffer(q, 2, 64); auto a = q.AllocTensor<float>();"
        "bool apart = a.GetPhyAddr() != ub.GetPhyAddr() && a.GetPhyAddr() < a[8].GetPhyAddr();"
        "int n = apart ? (uint64_t)ub[6].GetPhyAddr() - (uint64_t)ub.GetPhyAddr() : 8;",
    ),
    "helpers inside the vendor's headers": (
        "",
        "float *to[16], *from[16]; for (int i = 0; i < 16; i++) {"
        " to[i] = (float *)ub[8 * i].GetPhyAddr(); from[i] = to[i] + 128; }"
        "TransDataTo5HDParams p; TransDataTo5HDImpl(to, from, p);"
        "int n = AscendCUtils::GetC0Count(sizeof(half)) + BRCB_BROADCAST_NUMBER;",
    ),
    "distance between pointers": ("", "int n = xGm[30].GetPhyAddr() - xGm[6].GetPhyAddr();"),
    "function as a template argument": (
        "int F(int a) { return 3 * a; } template <int (*G)(int)> int H() { return G(8); }",
        "int n = H<F>();",
    ),
    "fold": (
        "template <class... A> int F(A... a) { return (a + ...) + sizeof...(a); }",
        "int n = F(10, 12);",
    ),
    "union": ("", "union U { float a; int32_t b; }; int n = 24;"),
    "global variable": ("int count = 24;", "int n = count;"),
    "anonymous namespace and enum": ("namespace { enum { A = 23, B }; }", "int n = B;"),
    "overloaded operator": (
        "struct V { int v; V operator+(const V &o) const { return {v + o.v}; } };",
        "V a{16}, b{8}; int n = (a + b).v;",
    ),
    "array of arrays": ("constexpr int A[2][3] = {{1, 2, 3}, {4, 5, 24}};", "int n = A[1][2];"),
    "typedef of a condition": (
        "typedef typename std::conditional<sizeof(half) == 2, float, half>::type T;",
        "int n = 6 * sizeof(T);",
    ),
    "struct that the build generates": (
        "struct K { OpTilingData kept; void Set() { kept.rows = 8; kept.part.cols = 2; } };",
        "K k; k.Set(); k.kept.part.cols++; int n = k.kept.rows * k.kept.part.cols;",
    ),
    "recursion over a pack": (
        "template <class T, class... R> struct Has : std::false_type {};"
        "template <class T, class U, class... R> struct Has<T, U, R...>"
        " : std::conditional_t<std::is_same_v<T, U>, std::true_type, Has<T, R...>> {};",
        "int n = Has<int, half, int>::value && !Has<int, half, float>::value ? 24 : 8;",
    ),
    "assignment to an element": ("", "int n = 24; ub(n) = 8;"),
    "do while": ("#define TWICE(x) do { x *= 2; } while (0)", "int n = 12; TWICE(n);"),
    "pragma in a loop": ("", "int n = 0;\n#pragma unroll\nfor (int i = 0; i < 3; i++) n += 8;"),
}


@pytest.mark.parametrize(("before", "body"), SNIPPETS.values(), ids=SNIPPETS)
def test_a_construct_gives_the_value_that_a_compiler_gives(lint, before, body):
    report = lint(f"{body} DataCopy(ub, xGm, n);", before)
    assert [copy.moved_bytes for copy in report.copies] == [96], report.coverage.gaps
    assert report.coverage.complete, report.coverage.gaps
