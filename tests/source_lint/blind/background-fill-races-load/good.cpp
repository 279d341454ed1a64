#include "kernel_operator.h"
using namespace AscendC;

// len is a multiple of 8, at most WIDTH
struct Plan {
    uint32_t rows;
    uint32_t len;
};
constexpr uint32_t WIDTH = 512;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void pad_and_exp(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.rows * t.len, t.rows * t.len);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.rows * WIDTH, t.rows * WIDTH);
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 2, WIDTH * sizeof(float));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, WIDTH * sizeof(float));
    for (uint32_t r = 0; r < t.rows; ++r) {
        LocalTensor<float> s = inQ.AllocTensor<float>();
        PipeBarrier<PIPE_V>();
        Duplicate(s, -10000.0f, WIDTH);
        Order<HardEvent::V_MTE2>();
        DataCopy(s, xGm[r * t.len], t.len);
        inQ.EnQue(s);
        s = inQ.DeQue<float>();
        LocalTensor<float> e = outQ.AllocTensor<float>();
        PipeBarrier<PIPE_V>();
        Exp(e, s, WIDTH);
        inQ.FreeTensor(s);
        outQ.EnQue(e);
        e = outQ.DeQue<float>();
        DataCopy(yGm[r * WIDTH], e, WIDTH);
        outQ.FreeTensor(e);
    }
}
