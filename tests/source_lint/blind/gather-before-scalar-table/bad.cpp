#include "kernel_operator.h"
using namespace AscendC;

// Built with --cce-auto-sync=off.
struct Plan {
    uint32_t rows;
};
constexpr uint32_t W = 128;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void reverse_rows(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.rows * W, t.rows * W);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.rows * W, t.rows * W);
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 2, W * sizeof(float));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, W * sizeof(float));
    TBuf<TPosition::VECCALC> offsetsBuf;
    pipe.InitBuffer(offsetsBuf, W * sizeof(uint32_t));
    LocalTensor<uint32_t> offsets = offsetsBuf.Get<uint32_t>();
    for (uint32_t c = 0; c < W; ++c) {
        offsets.SetValue(c, (W - 1 - c) * 4);
    }
    for (uint32_t r = 0; r < t.rows; ++r) {
        LocalTensor<float> row = inQ.AllocTensor<float>();
        DataCopy(row, xGm[r * W], W);
        inQ.EnQue(row);
        row = inQ.DeQue<float>();
        LocalTensor<float> flipped = outQ.AllocTensor<float>();
        Gather(flipped, row, offsets, 0u, W);
        inQ.FreeTensor(row);
        outQ.EnQue(flipped);
        flipped = outQ.DeQue<float>();
        DataCopy(yGm[r * W], flipped, W);
        outQ.FreeTensor(flipped);
    }
}
