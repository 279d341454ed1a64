"""Fuzz the front end alone on small inputs, outside CI. Needs `pip install atheris`.

python tests/source_lint/fuzz_front.py -max_total_time=600 -max_len=256 -timeout=30 CORPUS_DIR
"""

import contextlib
import random
import sys

import atheris

from cost_model import find_chip

with atheris.instrument_imports(include=["tilewright.reader.front"]):
    from tilewright.reader.front.build import compiler_macros
    from tilewright.reader.front.parser import parse
    from tilewright.reader.front.preprocessor import Preprocessor
    from tilewright.reader.front.sources import Sources
    from tilewright.reader.limits import LimitError

MACROS = compiler_macros(find_chip("910b2"), cube=False)
PHRASES = [
    "\n#define F(a, ...) a##1 #a __VA_ARGS__\n",
    "\n#define N (F(2) << 1)\n",
    "\n#if defined(N) && __NPU_ARCH__ / 0x10 > 1 ? -1 : !N\n",
    "\n#elif N\n",
    "\n#else\n",
    "\n#endif\n",
    '\n#include "k.cpp"\n',
    'extern "C" __global__ __mix__(1, 2) void k(GM_ADDR x) { ',
    "template <typename T, int N = 2, class... R> struct A : B<T> { A() : n(1) {} T n[2]; };",
    "namespace a::b { using T = A<half>; enum class E : int { X = 1, Y }; typedef T *P; }",
    "[[maybe_unused]] __aicore__ inline auto operator()(const T &a = {}) -> T { return a; }",
    "void f() { k<T><<<8, nullptr, s>>>(x); }",
    "void f() { DataCopy(a[i], (__gm__ T *)p->b, {1, sizeof(T), .c = 'c'}); }",
    "void f() { for (auto &v : a) if constexpr (v) break; else do { --v; } while (0); }",
    "void f() { switch (n) { case 1: default: auto [a, b] = [&](int c) { return c; }(1u); } }",
    'if ASCEND_IS_AIV { static_cast<T>(1.5e3f); } /* 中 */ R"x(a)x" \\\n',
]


def mutate(data, max_size, seed):
    """Byte mutations seldom spell a construct, so sometimes splice one in."""
    rng = random.Random(seed)
    if rng.random() < 0.8:
        return atheris.Mutate(data, max_size)
    at = rng.choice([0, len(data), rng.randint(0, len(data))])
    return (data[:at] + rng.choice(PHRASES).encode() + data[at:])[:max_size]


def read(data):
    text = data.decode(errors="replace")
    preprocessor = Preprocessor(Sources({"k.cpp": text}), MACROS, {})
    preprocessor.include("k.cpp")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for path, tokens in preprocessor.pieces:
        if path != "k.cpp":
            continue
        for span in (token.span for token in tokens):
            assert 1 <= span.column <= len(lines[span.line - 1])
            assert (span.line, span.column) < (span.end_line, span.end_column)
        with contextlib.suppress(LimitError, RecursionError):  # The linter makes notes of these.
            parse(tokens)


if __name__ == "__main__":
    atheris.Setup(sys.argv, read, custom_mutator=mutate)
    atheris.Fuzz()
