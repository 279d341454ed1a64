#include "kernel_operator.h"
using namespace AscendC;

// at least 1
struct Plan {
    uint32_t experts;
};
constexpr uint32_t W = 1024;

extern "C" __global__ __aicore__ void mix_experts(GM_ADDR x, GM_ADDR weight, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.experts * W, t.experts * W);
    GlobalTensor<float> weightGm;
    weightGm.SetGlobalBuffer((__gm__ float *)weight + core * t.experts, t.experts);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * W, W);
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 2, W * sizeof(float));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 1, W * sizeof(float));
    LocalTensor<float> mix = outQ.AllocTensor<float>();
    for (uint32_t e = 0; e < t.experts; ++e) {
        const float share = weightGm.GetValue(e);
        LocalTensor<float> v = inQ.AllocTensor<float>();
        DataCopy(v, xGm[e * W], W);
        inQ.EnQue(v);
        v = inQ.DeQue<float>();
        Axpy(mix, v, share, W);
        PipeBarrier<PIPE_V>();
        inQ.FreeTensor(v);
    }
    outQ.EnQue(mix);
    mix = outQ.DeQue<float>();
    DataCopy(yGm, mix, W);
    outQ.FreeTensor(mix);
}
