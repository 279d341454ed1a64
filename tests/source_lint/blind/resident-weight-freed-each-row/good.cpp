#include "kernel_operator.h"
using namespace AscendC;

// at least 1
struct Plan {
    uint32_t rows;
};
constexpr uint32_t W = 1024;

extern "C" __global__ __aicore__ void scale_by_channel(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.rows * W, t.rows * W);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.rows * W, t.rows * W);
    GlobalTensor<float> gammaGm;
    gammaGm.SetGlobalBuffer((__gm__ float *)gamma, W);
    TQue<TPosition::VECIN, 1> gammaQ;
    pipe.InitBuffer(gammaQ, 1, W * sizeof(float));
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 2, W * sizeof(float));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, W * sizeof(float));
    LocalTensor<float> g = gammaQ.AllocTensor<float>();
    DataCopy(g, gammaGm, W);
    gammaQ.EnQue(g);
    g = gammaQ.DeQue<float>();
    for (uint32_t r = 0; r < t.rows; ++r) {
        LocalTensor<float> row = inQ.AllocTensor<float>();
        DataCopy(row, xGm[r * W], W);
        inQ.EnQue(row);
        row = inQ.DeQue<float>();
        LocalTensor<float> res = outQ.AllocTensor<float>();
        Mul(res, row, g, W);
        inQ.FreeTensor(row);
        outQ.EnQue(res);
        res = outQ.DeQue<float>();
        DataCopy(yGm[r * W], res, W);
        outQ.FreeTensor(res);
    }
    gammaQ.FreeTensor(g);
}
