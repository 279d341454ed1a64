#include "kernel_operator.h"
using namespace AscendC;

// at most ROWS_MAX
struct Plan {
    uint32_t rows;
};
constexpr uint32_t W = 64, ROWS_MAX = 128;

extern "C" __global__ __aicore__ void add_row_bias(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.rows * W, t.rows * W);
    GlobalTensor<float> biasGm;
    biasGm.SetGlobalBuffer((__gm__ float *)bias + core * W, W);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.rows * W, t.rows * W);
    TQue<TPosition::VECIN, 1> biasQ;
    pipe.InitBuffer(biasQ, 1, W * sizeof(float));
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 1, ROWS_MAX * W * sizeof(float));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 1, ROWS_MAX * W * sizeof(float));
    LocalTensor<float> b = biasQ.AllocTensor<float>();
    DataCopy(b, biasGm, W);
    biasQ.EnQue(b);
    b = biasQ.DeQue<float>();
    LocalTensor<float> v = inQ.AllocTensor<float>();
    DataCopy(v, xGm, t.rows * W);
    inQ.EnQue(v);
    v = inQ.DeQue<float>();
    LocalTensor<float> r = outQ.AllocTensor<float>();
    const BinaryRepeatParams steps(1, 1, 1, 8, 8, 8);
    Add(r, v, b, static_cast<uint64_t>(W), static_cast<uint8_t>(t.rows), steps);
    inQ.FreeTensor(v);
    biasQ.FreeTensor(b);
    outQ.EnQue(r);
    r = outQ.DeQue<float>();
    DataCopy(yGm, r, t.rows * W);
    outQ.FreeTensor(r);
}
