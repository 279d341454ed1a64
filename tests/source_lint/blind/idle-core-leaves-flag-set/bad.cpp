#include "kernel_operator.h"
using namespace AscendC;

// over all cores
struct Plan {
    uint32_t tiles;
};
constexpr uint32_t N = 1024;

extern "C" __global__ __aicore__ void abs_round_robin(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float *)x, t.tiles * N);
    yGm.SetGlobalBuffer((__gm__ float *)y, t.tiles * N);
    TBuf<TPosition::VECCALC> inBuf;
    pipe.InitBuffer(inBuf, N * sizeof(float));
    LocalTensor<float> in = inBuf.Get<float>();
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, N * sizeof(float));
    const TEventID consumed = pipe.AllocEventID<HardEvent::V_MTE2>();
    const TEventID loaded = pipe.FetchEventID(HardEvent::MTE2_V);
    SetFlag<HardEvent::V_MTE2>(consumed);
    if (core >= t.tiles) {
        return;
    }
    for (uint64_t i = core; i < t.tiles; i += GetBlockNum()) {
        WaitFlag<HardEvent::V_MTE2>(consumed);
        DataCopy(in, xGm[i * N], N);
        SetFlag<HardEvent::MTE2_V>(loaded);
        WaitFlag<HardEvent::MTE2_V>(loaded);
        LocalTensor<float> r = outQ.AllocTensor<float>();
        Abs(r, in, N);
        SetFlag<HardEvent::V_MTE2>(consumed);
        outQ.EnQue(r);
        r = outQ.DeQue<float>();
        DataCopy(yGm[i * N], r, N);
        outQ.FreeTensor(r);
    }
    WaitFlag<HardEvent::V_MTE2>(consumed);
    pipe.ReleaseEventID<HardEvent::V_MTE2>(consumed);
}
