"""A kernel with queues, which each test changes in one place."""

import tilewright

QUEUED = """\
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void work(GM_ADDR x, GM_ADDR y) {
    TPipe pipe;
    TQue<QuePosition::VECIN, 1> in;
    TQue<QuePosition::VECOUT, 1> out;
    pipe.InitBuffer(in, BUFFERS, TILE * sizeof(float));
    pipe.InitBuffer(out, BUFFERS, TILE * sizeof(float));
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float *)x);
    yGm.SetGlobalBuffer((__gm__ float *)y);
    const uint64_t first = GetBlockIdx() * TRIPS;
    for (uint64_t i = 0; i < TRIPS; ++i) {
        LocalTensor<float> a = in.AllocTensor<float>();
        DataCopy(a, xGm[READ], TILE);
        in.EnQue(a);
        a = in.DeQue<float>();
        LocalTensor<float> b = out.AllocTensor<float>();
        COMPUTE
        out.EnQue(b);
        in.FreeTensor(a);
        b = out.DeQue<float>();
        DataCopy(yGm[(first + i) * TILE], b, TILE);
        out.FreeTensor(b);
    }
}
"""
LOAD_LINE, COMPUTE_LINE = 15, 19
USUAL = {
    "BUFFERS": 2,
    "TILE": 8192,
    "TRIPS": 200,
    "READ": "(first + i) * TILE",
    "COMPUTE": "Div(b, a, a, TILE);",
}


def source(**changes):
    text = QUEUED
    for name, value in reversed((USUAL | changes).items()):
        text = text.replace(name, str(value))
    return text


def case_of(text, cores=2, chip="910b2", **keys):
    values = {"blockDim": cores} if cores else {}
    files = [{"path": "work.cpp", "text": text}]
    return tilewright.inspect(chip, files=files, values=values, **keys).cases[0]


def estimate_of(cores=2, **changes):
    case = case_of(source(**changes), cores)
    assert case.estimate, case.reason
    return case.estimate
