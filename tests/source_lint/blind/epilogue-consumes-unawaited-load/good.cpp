#include "kernel_operator.h"
using namespace AscendC;

// at least 1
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

extern "C" __global__ __aicore__ void column_sum(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.tiles * N, t.tiles * N);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * N, N);
    TBuf<TPosition::VECCALC> stageBuf;
    pipe.InitBuffer(stageBuf, 2 * N * sizeof(float));
    LocalTensor<float> stage = stageBuf.Get<float>();
    TBuf<TPosition::VECCALC> accBuf;
    pipe.InitBuffer(accBuf, N * sizeof(float));
    LocalTensor<float> acc = accBuf.Get<float>();
    const TEventID ready[2] = {pipe.AllocEventID<HardEvent::MTE2_V>(), pipe.AllocEventID<HardEvent::MTE2_V>()};
    Duplicate(acc, 0.0f, N);
    DataCopy(stage, xGm, N);
    SetFlag<HardEvent::MTE2_V>(ready[0]);
    uint32_t cur = 0;
    for (uint32_t i = 1; i < t.tiles; ++i) {
        const uint32_t next = cur ^ 1;
        DataCopy(stage[next * N], xGm[i * N], N);
        SetFlag<HardEvent::MTE2_V>(ready[next]);
        WaitFlag<HardEvent::MTE2_V>(ready[cur]);
        Add(acc, acc, stage[cur * N], N);
        Order<HardEvent::V_MTE2>();
        cur = next;
    }
    WaitFlag<HardEvent::MTE2_V>(ready[cur]);
    Add(acc, acc, stage[cur * N], N);
    Order<HardEvent::V_MTE3>();
    DataCopy(yGm, acc, N);
    pipe.ReleaseEventID<HardEvent::MTE2_V>(ready[0]);
    pipe.ReleaseEventID<HardEvent::MTE2_V>(ready[1]);
}
