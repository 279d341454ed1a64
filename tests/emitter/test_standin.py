"""The stand-in moves the bytes that the worked copies say it should."""

import json
from pathlib import Path

from cost_model.dtypes import c_name
from tests.emitter.harness import compile_program, execute

VECTORS = json.loads((Path(__file__).parents[1] / "copies" / "copy-vectors.json").read_text())
_BLOCKS = "DataCopyParams{{{blockCount}, {blockLen}, {srcGap}, {dstGap}}}"
_EXT = "DataCopyExtParams{{{blockCount}, {blockLen}, {srcStride}, {dstStride}, 0}}"
_PAD = "DataCopyPadExtParams<T>{{{isPad:d}, {leftPadding}, {rightPadding}, {paddingValue}}}"
LOADS = {
    "count-512": "DataCopy(local, gm, {count})",
    "params-gaps": f"DataCopy(local, gm, {_BLOCKS})",
    **dict.fromkeys(
        ("pad-32x59", "pad-47-bytes-in", "pad-negative-stride"),
        f"DataCopyPad(local, gm, {_EXT}, {_PAD})",
    ),
    **dict.fromkeys(
        ("nd2nz-l1-16x23", "nd2nz-l1-float32"),
        "DataCopy(local, gm, Nd2NzParams{{{ndNum}, {nValue}, {dValue}, {srcNdMatrixStride}, "
        "{srcDValue}, {dstNzC0Stride}, {dstNzNStride}, {dstNzMatrixStride}}})",
    ),
    **dict.fromkeys(
        ("nddma-constant-pad", "nddma-broadcast"),
        "DataCopy(local, gm, NdDmaParams<T, 2>{{{{{loopSrcStride}, {loopDstStride}, {loopSize}, "
        "{loopLpSize}, {loopRpSize}}}, {constantValue}}})",
    ),
}
PROGRAM = """
#include <cstdio>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
constexpr int BYTES = 16384;

template <typename T, typename Copy>
void Show(void *device, TPosition position, Copy copy)
{
    standin::Launch(1, nullptr, [&] {
        InitSocState();
        NdDmaDci();
        GlobalTensor<T> gm;
        gm.SetGlobalBuffer(static_cast<T *>(device), BYTES / sizeof(T));
        const LocalTensor<T> local(position, 0, BYTES / sizeof(T));
        copy(local, gm);
        PipeBarrier<PIPE_ALL>();
        standin::Issue(standin::S, "show");
        for (int at = 0; at < BYTES; ++at)
            if (const standin::Byte byte = standin::Read(local.raw, at); byte.defined)
                std::printf("%d:%d ", at, byte.value);
        std::puts("");
        PipeBarrier<PIPE_ALL>();
    });
}

int main()
{
    static uint8_t host[BYTES];
    for (int at = 0; at < BYTES; ++at) host[at] = 1 + at % 251;
    void *device = nullptr;
    aclInit(nullptr);
    aclrtMalloc(&device, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE);
    COPIES
}
"""


def _statement(vector):
    params = {
        key: "{" + str(value)[1:-1] + "}" if isinstance(value, list) else value
        for key, value in vector["params"].items()
    }
    position = "A1" if vector["dst"] == "l1" else "VECCALC"
    call = LOADS[vector["id"]].format(**params)
    show = f"Show<T>(device, TPosition::{position}, [](auto local, auto gm) {{ {call}; }});"
    return f"{{ using T = {c_name(vector['dtype'])}; {show} }}"


def _expected(vector):
    known = {dst + i: 1 + (src + i) % 251 for src, dst, n in vector["moves"] for i in range(n)}
    if vector.get("fill_value") == 0:
        known |= {dst + i: 0 for dst, n in vector["fills"] for i in range(n)}
    return known


def test_loads_match_the_worked_copies(standin, tmp_path):
    vectors = [vector for vector in VECTORS if vector["id"] in LOADS]
    assert len(vectors) == len(LOADS)
    program = PROGRAM.replace("COPIES", "\n".join(map(_statement, vectors)))
    compile_program(program, "3510", standin, tmp_path)
    for vector, line in zip(vectors, execute(tmp_path).splitlines(), strict=True):
        found = dict(map(int, pair.split(":")) for pair in line.split())
        assert found == _expected(vector), vector["id"]
