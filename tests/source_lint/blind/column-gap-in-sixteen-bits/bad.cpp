#include "kernel_operator.h"
using namespace AscendC;

// rows <= ROWS_MAX; pitch is a multiple of 8 and >= blockDim * W
struct Plan {
    uint32_t rows;
    uint32_t pitch;
};
constexpr uint32_t W = 64, ROWS_MAX = 64;

extern "C" __global__ __aicore__ void relu_column_band(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x, static_cast<uint64_t>(t.rows) * t.pitch);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.rows * W, t.rows * W);
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 1, ROWS_MAX * W * sizeof(float));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 1, ROWS_MAX * W * sizeof(float));
    LocalTensor<float> band = inQ.AllocTensor<float>();
    DataCopyParams walk;
    walk.blockCount = static_cast<uint16_t>(t.rows);
    walk.blockLen = W / 8;
    walk.srcStride = (t.pitch - W) / 8;
    walk.dstStride = 0;
    DataCopy(band, xGm[core * W], walk);
    inQ.EnQue(band);
    band = inQ.DeQue<float>();
    LocalTensor<float> r = outQ.AllocTensor<float>();
    Relu(r, band, t.rows * W);
    inQ.FreeTensor(band);
    outQ.EnQue(r);
    r = outQ.DeQue<float>();
    DataCopy(yGm, r, t.rows * W);
    outQ.FreeTensor(r);
}
