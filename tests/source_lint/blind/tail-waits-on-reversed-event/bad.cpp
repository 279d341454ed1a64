#include "kernel_operator.h"
using namespace AscendC;

struct Plan {
    uint32_t len;
};
constexpr uint32_t N = 1024;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void add_one(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.len, t.len);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.len, t.len);
    TBuf<TPosition::VECCALC> vBuf;
    pipe.InitBuffer(vBuf, N * sizeof(float));
    LocalTensor<float> v = vBuf.Get<float>();
    const uint32_t body = t.len / N * N;
    for (uint32_t at = 0; at < body; at += N) {
        DataCopy(v, xGm[at], N);
        Order<HardEvent::MTE2_V>();
        Adds(v, v, 1.0f, N);
        Order<HardEvent::V_MTE3>();
        DataCopy(yGm[at], v, N);
        Order<HardEvent::MTE3_MTE2>();
    }
    const uint32_t rest = t.len - body;
    if (rest != 0) {
        const DataCopyExtParams bytes{1, rest * 4, 0, 0, 0};
        DataCopyPad(v, xGm[body], bytes, DataCopyPadExtParams<float>{false, 0, 0, 0.0f});
        Order<HardEvent::MTE2_V>();
        Adds(v, v, 1.0f, rest);
        const TEventID done = pipe.FetchEventID(HardEvent::V_MTE3);
        SetFlag<HardEvent::V_MTE3>(done);
        WaitFlag<HardEvent::MTE3_V>(done);
        DataCopyPad(yGm[body], v, bytes);
    }
}
