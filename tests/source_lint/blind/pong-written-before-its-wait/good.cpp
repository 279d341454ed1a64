#include "kernel_operator.h"
using namespace AscendC;

struct Plan {
    uint32_t rounds;
};
constexpr uint32_t N = 1024;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void ramp_fill(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.rounds * 2 * N, t.rounds * 2 * N);
    TBuf<TPosition::VECCALC> rampBuf;
    pipe.InitBuffer(rampBuf, N * sizeof(float));
    LocalTensor<float> ramp = rampBuf.Get<float>();
    TBuf<TPosition::VECCALC> outBuf;
    pipe.InitBuffer(outBuf, 2 * N * sizeof(float));
    LocalTensor<float> out = outBuf.Get<float>();
    LocalTensor<float> ping = out, pong = out[N];
    const TEventID pingSent = pipe.AllocEventID<HardEvent::MTE3_V>();
    const TEventID pongSent = pipe.AllocEventID<HardEvent::MTE3_V>();
    CreateVecIndex(ramp, 0.0f, N);
    PipeBarrier<PIPE_V>();
    SetFlag<HardEvent::MTE3_V>(pingSent);
    SetFlag<HardEvent::MTE3_V>(pongSent);
    float base = 0.0f;
    for (uint32_t r = 0; r < t.rounds; ++r) {
        WaitFlag<HardEvent::MTE3_V>(pingSent);
        Adds(ping, ramp, base, N);
        Order<HardEvent::V_MTE3>();
        DataCopy(yGm[2 * r * N], ping, N);
        SetFlag<HardEvent::MTE3_V>(pingSent);
        WaitFlag<HardEvent::MTE3_V>(pongSent);
        Adds(pong, ramp, base + 1024.0f, N);
        Order<HardEvent::V_MTE3>();
        DataCopy(yGm[(2 * r + 1) * N], pong, N);
        SetFlag<HardEvent::MTE3_V>(pongSent);
        base += 2048.0f;
    }
    WaitFlag<HardEvent::MTE3_V>(pingSent);
    WaitFlag<HardEvent::MTE3_V>(pongSent);
    pipe.ReleaseEventID<HardEvent::MTE3_V>(pingSent);
    pipe.ReleaseEventID<HardEvent::MTE3_V>(pongSent);
}
