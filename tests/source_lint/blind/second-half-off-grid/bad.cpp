#include "kernel_operator.h"
using namespace AscendC;

// halfDim is at most CAP
struct Plan {
    uint32_t rows;
    uint32_t halfDim;
};
constexpr uint32_t CAP = 128;

extern "C" __global__ __aicore__ void multiply_halves(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<half> xGm;
    xGm.SetGlobalBuffer((__gm__ half *)x + core * t.rows * 2 * t.halfDim, t.rows * 2 * t.halfDim);
    GlobalTensor<half> yGm;
    yGm.SetGlobalBuffer((__gm__ half *)y + core * t.rows * t.halfDim, t.rows * t.halfDim);
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 2, 2 * CAP * sizeof(half));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, CAP * sizeof(half));
    const uint32_t bytes = t.halfDim * sizeof(half);
    const DataCopyExtParams fetch{1, 2 * bytes, 0, 0, 0};
    const uint32_t second = t.halfDim;
    for (uint32_t r = 0; r < t.rows; ++r) {
        LocalTensor<half> v = inQ.AllocTensor<half>();
        DataCopyPad(v, xGm[r * 2 * t.halfDim], fetch, DataCopyPadExtParams<half>{false, 0, 0, 0});
        inQ.EnQue(v);
        v = inQ.DeQue<half>();
        LocalTensor<half> p = outQ.AllocTensor<half>();
        Mul(p, v, v[second], t.halfDim);
        inQ.FreeTensor(v);
        outQ.EnQue(p);
        p = outQ.DeQue<half>();
        DataCopyPad(yGm[r * t.halfDim], p, DataCopyExtParams{1, bytes, 0, 0, 0});
        outQ.FreeTensor(p);
    }
}
