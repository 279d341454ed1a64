#include "kernel_operator.h"
using namespace AscendC;

// cols is at most CAP
struct Plan {
    uint32_t rows;
    uint32_t cols;
};
constexpr uint32_t CAP = 20480;

extern "C" __global__ __aicore__ void flip_vertical(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.rows * t.cols, t.rows * t.cols);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.rows * t.cols, t.rows * t.cols);
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q;
    pipe.InitBuffer(q, 2, CAP * sizeof(float));
    const uint32_t rowBytes = t.cols * sizeof(float);
    const DataCopyExtParams oneRow{1, rowBytes, 0, 0, 0};
    const DataCopyPadExtParams<float> noPad{false, 0, 0, 0.0f};
    for (uint32_t r = 0; r < t.rows; ++r) {
        LocalTensor<float> v = q.AllocTensor<float>();
        DataCopyPad(v, xGm[r * t.cols], oneRow, noPad);
        q.EnQue(v);
        v = q.DeQue<float>();
        DataCopyPad(yGm[(t.rows - 1 - r) * t.cols], v, oneRow);
        q.FreeTensor(v);
    }
}
