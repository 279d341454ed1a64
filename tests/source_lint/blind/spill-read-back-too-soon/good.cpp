#include "kernel_operator.h"
using namespace AscendC;

struct Plan {
    uint32_t tiles;
};
constexpr uint32_t N = 1024;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void column_softmax(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.tiles * N, t.tiles * N);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.tiles * N, t.tiles * N);
    GlobalTensor<float> spill;
    spill.SetGlobalBuffer((__gm__ float *)GetUserWorkspace(workspace) + core * t.tiles * N, t.tiles * N);
    TBuf<TPosition::VECCALC> inBuf;
    pipe.InitBuffer(inBuf, N * sizeof(float));
    LocalTensor<float> in = inBuf.Get<float>();
    TBuf<TPosition::VECCALC> eBuf;
    pipe.InitBuffer(eBuf, N * sizeof(float));
    LocalTensor<float> e = eBuf.Get<float>();
    TBuf<TPosition::VECCALC> sumBuf;
    pipe.InitBuffer(sumBuf, N * sizeof(float));
    LocalTensor<float> sum = sumBuf.Get<float>();
    Duplicate(sum, 0.0f, N);
    for (uint32_t i = 0; i < t.tiles; ++i) {
        DataCopy(in, xGm[i * N], N);
        Order<HardEvent::MTE2_V>();
        Exp(e, in, N);
        Order<HardEvent::V_MTE3>();
        DataCopy(spill[i * N], e, N);
        Order<HardEvent::MTE3_V>();
        PipeBarrier<PIPE_V>();
        Add(sum, sum, e, N);
        Order<HardEvent::V_MTE2>();
    }
    for (uint32_t i = t.tiles; i > 0; --i) {
        DataCopy(in, spill[(i - 1) * N], N);
        Order<HardEvent::MTE2_V>();
        PipeBarrier<PIPE_V>();
        Div(e, in, sum, N);
        Order<HardEvent::V_MTE2>();
        Order<HardEvent::V_MTE3>();
        DataCopy(yGm[(i - 1) * N], e, N);
        Order<HardEvent::MTE3_V>();
    }
}
