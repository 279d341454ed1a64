#include "kernel_operator.h"
using namespace AscendC;

// a multiple of 16, at most CAP
struct Plan {
    uint32_t n;
};
constexpr uint32_t CAP = 4096;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void scale_two_tensors(GM_ADDR x, GM_ADDR w, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.n, t.n);
    GlobalTensor<half> wGm;
    wGm.SetGlobalBuffer((__gm__ half *)w + core * t.n, t.n);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.n, t.n);
    GlobalTensor<half> zGm;
    zGm.SetGlobalBuffer((__gm__ half *)z + core * t.n, t.n);
    TBufPool<TPosition::VECCALC> first, second;
    pipe.InitBufPool(first, CAP * sizeof(float));
    pipe.InitBufPool(second, CAP * sizeof(float), first);
    TBuf<TPosition::VECCALC> wide, narrow;
    first.InitBuffer(wide, CAP * sizeof(float));
    LocalTensor<float> a = wide.Get<float>();
    DataCopy(a, xGm, t.n);
    Order<HardEvent::MTE2_V>();
    Muls(a, a, 0.125f, t.n);
    Order<HardEvent::V_MTE3>();
    DataCopy(yGm, a, t.n);
    Order<HardEvent::MTE3_MTE2>();
    first.Reset();
    second.InitBuffer(narrow, CAP * sizeof(half));
    LocalTensor<half> b = narrow.Get<half>();
    DataCopy(b, wGm, t.n);
    Order<HardEvent::MTE2_V>();
    Muls(b, b, static_cast<half>(0.125f), t.n);
    Order<HardEvent::V_MTE3>();
    DataCopy(zGm, b, t.n);
    PipeBarrier<PIPE_ALL>();
    second.Reset();
}
