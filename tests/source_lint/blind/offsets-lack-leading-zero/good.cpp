#include "kernel_operator.h"
using namespace AscendC;

// below CAP
struct Plan {
    uint32_t groups;
};
constexpr uint32_t CAP = 256;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void counts_to_offsets(GM_ADDR counts, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<int32_t> countsGm;
    countsGm.SetGlobalBuffer((__gm__ int32_t *)counts + core * t.groups, t.groups);
    GlobalTensor<int32_t> yGm;
    yGm.SetGlobalBuffer((__gm__ int32_t *)y + core * (t.groups + 1), t.groups + 1);
    TBuf<TPosition::VECCALC> sizesBuf;
    pipe.InitBuffer(sizesBuf, CAP * sizeof(int32_t));
    LocalTensor<int32_t> sizes = sizesBuf.Get<int32_t>();
    TBuf<TPosition::VECCALC> startsBuf;
    pipe.InitBuffer(startsBuf, CAP * sizeof(int32_t));
    LocalTensor<int32_t> starts = startsBuf.Get<int32_t>();
    const DataCopyExtParams inBytes{1, t.groups * 4, 0, 0, 0};
    const DataCopyExtParams outBytes{1, (t.groups + 1) * 4, 0, 0, 0};
    DataCopyPad(sizes, countsGm, inBytes, DataCopyPadExtParams<int32_t>{false, 0, 0, 0});
    Order<HardEvent::MTE2_S>();
    int32_t running = 0;
    starts.SetValue(0, running);
    for (uint32_t g = 0; g < t.groups; ++g) {
        running += sizes.GetValue(g);
        starts.SetValue(g + 1, running);
    }
    Order<HardEvent::S_MTE3>();
    DataCopyPad(yGm, starts, outBytes);
}
