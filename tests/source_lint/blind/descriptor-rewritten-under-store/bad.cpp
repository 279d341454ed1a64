#include "kernel_operator.h"
using namespace AscendC;

// Built with --cce-auto-sync=off.
struct Plan {
    uint32_t segments;
    uint32_t step;
};
constexpr uint32_t WORDS = 8;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void segment_table(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<int32_t> yGm;
    yGm.SetGlobalBuffer((__gm__ int32_t *)y + core * t.segments * WORDS, t.segments * WORDS);
    TBuf<TPosition::VECCALC> descBuf;
    pipe.InitBuffer(descBuf, WORDS * sizeof(int32_t));
    LocalTensor<int32_t> desc = descBuf.Get<int32_t>();
    int32_t begin = 0;
    for (uint32_t s = 0; s < t.segments; ++s) {
        const int32_t end = begin + static_cast<int32_t>(t.step);
        desc.SetValue(0, begin);
        desc.SetValue(1, end);
        for (uint32_t w = 2; w < WORDS; ++w) {
            desc.SetValue(w, 0);
        }
        Order<HardEvent::S_MTE3>();
        DataCopy(yGm[s * WORDS], desc, WORDS);
        PipeBarrier<PIPE_MTE3>();
        begin = end;
    }
}
