#include "kernel_operator.h"
using namespace AscendC;

struct Plan {
    uint32_t tiles;
    uint32_t hasResidual;
};
constexpr uint32_t N = 1024;

extern "C" __global__ __aicore__ void relu_residual(GM_ADDR x, GM_ADDR skip, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.tiles * N, t.tiles * N);
    GlobalTensor<float> skipGm;
    skipGm.SetGlobalBuffer((__gm__ float *)skip + core * t.tiles * N, t.tiles * N);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.tiles * N, t.tiles * N);
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 2, N * sizeof(float));
    TQue<TPosition::VECIN, 1> skipQ;
    pipe.InitBuffer(skipQ, 2, N * sizeof(float));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, N * sizeof(float));
    for (uint32_t i = 0; i < t.tiles; ++i) {
        if (t.hasResidual != 0) {
            LocalTensor<float> incoming = skipQ.AllocTensor<float>();
            DataCopy(incoming, skipGm[i * N], N);
            skipQ.EnQue(incoming);
        }
        LocalTensor<float> v = inQ.AllocTensor<float>();
        DataCopy(v, xGm[i * N], N);
        inQ.EnQue(v);
        v = inQ.DeQue<float>();
        LocalTensor<float> r = outQ.AllocTensor<float>();
        Relu(r, v, N);
        inQ.FreeTensor(v);
        if (t.hasResidual != 0) {
            LocalTensor<float> s = skipQ.DeQue<float>();
            PipeBarrier<PIPE_V>();
            Add(r, r, s, N);
            skipQ.FreeTensor(s);
        }
        outQ.EnQue(r);
        r = outQ.DeQue<float>();
        DataCopy(yGm[i * N], r, N);
        outQ.FreeTensor(r);
    }
}
