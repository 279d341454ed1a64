"""A wrong unit or a pitch is named on evidence, and never because two sizes happen to match."""

import pytest


def load(length, rows=1, gap=0, to="ub", at=0):
    return (
        f"DataCopyPad({to}, xGm[{at}], DataCopyExtParams{{{rows}, {length}, {gap}, 0, 0}}, {{}});"
    )


def store(length, at=0):
    return f"DataCopyPad(yGm[{at}], ub, DataCopyExtParams{{1, {length}, 0, 0, 0}});"


def sized(name, elements):
    return f"{name}Gm.SetGlobalBuffer((__gm__ float *){name}, {elements});"


CORRECT = {
    "one scalar, then the buffer reused": load(4) + "Adds(ub, ub, ub.GetValue(0), 4);",
    "one block, then the buffer reused": load(32) + "DataCopy(ub, yGm, 32); Abs(ub, ub, 32);",
    "a row, broadcast": "DataCopy(ub, xGm, 8); Brcb(ub[512], ub, 1, {1, 8}); Abs(ub, ub, 64);",
    "a part of a concatenation": sized("x", 512)
    + "DataCopy(ub, xGm, 512 / 8); DataCopy(ub[64], yGm, 448); Abs(ub, ub, 512);",
    "gathered rows": "for (int i = 0; i < 4; i++) "
    + load(256, to="ub[i * 64]", at="i * 256")
    + "Abs(ub, ub, 256);",
    "the first 8 of 64": sized("y", 64) + "Abs(ub, ub, 64); DataCopy(yGm, ub, 8);",
    "a partial sum in a padded slot": sized("y", 256)
    + "Abs(ub, ub, 32);"
    + store(32, "GetBlockIdx() * 32"),
    "a quarter, by a literal": sized("y", 1024) + "Abs(ub, ub, 1024);" + store("t.n * 4"),
    "a quarter, by a shift": sized("y", 1024) + "Abs(ub, ub, 1024);" + store("t.n << 2"),
    "a quarter, by a named size": "const int FLOAT_SIZE = 4; int n = t.n; n *= FLOAT_SIZE;"
    + load("n")
    + "Abs(ub, ub, 1024);",
    "bytes from the host": load("t.validBytes") + "Abs(ub, ub, 1024);",
    "a short tile, by count": "DataCopy(ub, xGm, t.n); Abs(ub, ub, 2048);",
    "a short tile, by sizeof": load("t.n * sizeof(float)") + "Abs(ub, ub, 8192);",
    "a header, then the rest": sized("y", 256)
    + "Abs(ub, ub, 256);"
    + store(256)
    + "DataCopy(yGm[64], ub[1024], 192);",
    "every other row": "for (int i = 0; i < 6; i++) DataCopy(ub, xGm[i * 192], {3, 8, 8, 0});",
    "padded rows, packed by scalars": load(4, rows=16)
    + "for (int i = 0; i < 16; i++) ub.SetValue(i, ub.GetValue(i * 8)); DataCopy(yGm, ub, 16);",
}
FAULTY = {
    "elements loaded": (load("t.n") + "Abs(ub, ub, t.n);", "wrong-unit"),
    "elements, as a product": (load("4 * 1024") + "Abs(ub, ub, 4096);", "wrong-unit"),
    "elements stored": (sized("y", "t.n") + "Abs(ub, ub, t.n);" + store("t.n"), "wrong-unit"),
    "elements, in the tail only": (
        sized("y", 1076) + "DataCopy(yGm, ub, 1024); Abs(ub, ub, 52);" + store(52, at=1024),
        "wrong-unit",
    ),
    "elements, after a library call": (
        sized("y", 16384) + "Gelu(ub, ub, 16384);" + store(16384),
        "wrong-unit",
    ),
    "blocks loaded": (load("t.n * sizeof(float) / 32") + "Abs(ub, ub, t.n);", "wrong-unit"),
    "blocks as a count": ("DataCopy(ub, xGm, t.n / 8); Abs(ub, ub, t.n);", "wrong-unit"),
    "bytes as a count": (sized("x", "t.n") + "DataCopy(ub, xGm, t.n * 4);", "wrong-unit"),
    "elements as a gap": (sized("x", 16 * 320) + load(256, 16, "320 - 64"), "wrong-unit"),
    "a row too many": (
        sized("x", 2048) + "DataCopy(ub, xGm, {17, 8, 8, 0});",
        "copy-out-of-bounds",
    ),
    "a late start": (
        sized("x", 2048) + "DataCopy(ub, xGm[256], {16, 8, 8, 0});",
        "copy-out-of-bounds",
    ),
}


@pytest.mark.parametrize("name", CORRECT)
def test_a_copy_that_only_looks_short_is_no_error(errors, name):
    assert errors(CORRECT[name], n=256, validBytes=1024, blockDim=1) == []


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_gets_its_own_cause(errors, name):
    body, rule = FAULTY[name]
    assert errors(body, n=256, blockDim=1) == [rule]
