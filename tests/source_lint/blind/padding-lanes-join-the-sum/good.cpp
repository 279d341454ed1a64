#include "kernel_operator.h"
using namespace AscendC;

// len is a multiple of 8, at most LANES
struct Plan {
    uint32_t rows;
    uint32_t len;
};
constexpr uint32_t LANES = 64;

extern "C" __global__ __aicore__ void row_energy(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.rows * t.len, t.rows * t.len);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.rows, t.rows);
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 2, LANES * sizeof(float));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, 32);
    TBuf<TPosition::VECCALC> sqBuf;
    pipe.InitBuffer(sqBuf, LANES * sizeof(float));
    LocalTensor<float> sq = sqBuf.Get<float>();
    const DataCopyExtParams oneFloat{1, 4, 0, 0, 0};
    for (uint32_t r = 0; r < t.rows; ++r) {
        LocalTensor<float> v = inQ.AllocTensor<float>();
        DataCopy(v, xGm[r * t.len], t.len);
        inQ.EnQue(v);
        v = inQ.DeQue<float>();
        Mul(sq, v, v, LANES);
        inQ.FreeTensor(v);
        LocalTensor<float> total = outQ.AllocTensor<float>();
        PipeBarrier<PIPE_V>();
        WholeReduceSum(total, sq, static_cast<int32_t>(t.len), 1, 1, 1, 8);
        PipeBarrier<PIPE_V>();
        outQ.EnQue(total);
        total = outQ.DeQue<float>();
        DataCopyPad(yGm[r], total, oneFloat);
        outQ.FreeTensor(total);
    }
}
