#include "kernel_operator.h"
using namespace AscendC;

// a multiple of 8, at most CAP
struct Plan {
    uint32_t n;
};
constexpr uint32_t CAP = 2048;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void exp_times_gate(GM_ADDR x, GM_ADDR gate, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.n, t.n);
    GlobalTensor<float> gateGm;
    gateGm.SetGlobalBuffer((__gm__ float *)gate + core * t.n, t.n);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.n, t.n);
    TBuf<TPosition::VECCALC> aBuf;
    pipe.InitBuffer(aBuf, CAP * sizeof(float));
    LocalTensor<float> a = aBuf.Get<float>();
    TBuf<TPosition::VECCALC> gBuf;
    pipe.InitBuffer(gBuf, CAP * sizeof(float));
    LocalTensor<float> g = gBuf.Get<float>();
    const TEventID xReady = pipe.AllocEventID<HardEvent::MTE2_V>();
    const TEventID gateReady = pipe.FetchEventID(HardEvent::MTE2_V);
    DataCopy(a, xGm, t.n);
    SetFlag<HardEvent::MTE2_V>(xReady);
    DataCopy(g, gateGm, t.n);
    SetFlag<HardEvent::MTE2_V>(gateReady);
    WaitFlag<HardEvent::MTE2_V>(xReady);
    Exp(a, a, t.n);
    WaitFlag<HardEvent::MTE2_V>(gateReady);
    pipe.ReleaseEventID<HardEvent::MTE2_V>(xReady);
    PipeBarrier<PIPE_V>();
    Mul(a, a, g, t.n);
    Order<HardEvent::V_MTE3>();
    DataCopy(yGm, a, t.n);
}
