#include "kernel_operator.h"
using namespace AscendC;

// at least 3
struct Plan {
    uint32_t rows;
};
constexpr uint32_t W = 512;

extern "C" __global__ __aicore__ void vertical_max3(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.rows * W, t.rows * W);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * (t.rows - 2) * W, (t.rows - 2) * W);
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 2, W * sizeof(float));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, W * sizeof(float));
    LocalTensor<float> window[3];
    for (uint32_t r = 0; r < t.rows; ++r) {
        LocalTensor<float> fresh = inQ.AllocTensor<float>();
        DataCopy(fresh, xGm[r * W], W);
        inQ.EnQue(fresh);
        window[r % 3] = inQ.DeQue<float>();
        if (r < 2) {
            continue;
        }
        LocalTensor<float> m = outQ.AllocTensor<float>();
        Max(m, window[0], window[1], W);
        PipeBarrier<PIPE_V>();
        Max(m, m, window[2], W);
        inQ.FreeTensor(window[(r - 2) % 3]);
        outQ.EnQue(m);
        m = outQ.DeQue<float>();
        DataCopy(yGm[(r - 2) * W], m, W);
        outQ.FreeTensor(m);
    }
    inQ.FreeTensor(window[(t.rows - 2) % 3]);
    inQ.FreeTensor(window[(t.rows - 1) % 3]);
}
