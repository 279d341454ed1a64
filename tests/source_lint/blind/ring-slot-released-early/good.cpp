#include "kernel_operator.h"
using namespace AscendC;

struct Plan {
    uint32_t tiles;
};
constexpr uint32_t N = 2048, SLOTS = 3;

extern "C" __global__ __aicore__ void x_times_exp(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.tiles * N, t.tiles * N);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.tiles * N, t.tiles * N);
    TBuf<TPosition::VECCALC> ringBuf;
    pipe.InitBuffer(ringBuf, SLOTS * N * sizeof(float));
    LocalTensor<float> ring = ringBuf.Get<float>();
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, N * sizeof(float));
    TEventID vacant[SLOTS], filled[SLOTS];
    for (uint32_t s = 0; s < SLOTS; ++s) {
        vacant[s] = pipe.AllocEventID<HardEvent::V_MTE2>();
        filled[s] = pipe.AllocEventID<HardEvent::MTE2_V>();
        SetFlag<HardEvent::V_MTE2>(vacant[s]);
    }
    for (uint32_t i = 0; i < t.tiles; ++i) {
        const uint32_t s = i % SLOTS;
        WaitFlag<HardEvent::V_MTE2>(vacant[s]);
        DataCopy(ring[s * N], xGm[i * N], N);
        SetFlag<HardEvent::MTE2_V>(filled[s]);
        LocalTensor<float> r = outQ.AllocTensor<float>();
        WaitFlag<HardEvent::MTE2_V>(filled[s]);
        Exp(r, ring[s * N], N);
        PipeBarrier<PIPE_V>();
        Mul(r, r, ring[s * N], N);
        SetFlag<HardEvent::V_MTE2>(vacant[s]);
        outQ.EnQue(r);
        r = outQ.DeQue<float>();
        DataCopy(yGm[i * N], r, N);
        outQ.FreeTensor(r);
    }
    for (uint32_t s = 0; s < SLOTS; ++s) {
        WaitFlag<HardEvent::V_MTE2>(vacant[s]);
        pipe.ReleaseEventID<HardEvent::V_MTE2>(vacant[s]);
        pipe.ReleaseEventID<HardEvent::MTE2_V>(filled[s]);
    }
}
