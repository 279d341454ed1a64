#include "kernel_operator.h"
using namespace AscendC;

// dropped >= rows keeps every row
struct Plan {
    uint32_t rows;
    uint32_t dropped;
};
constexpr uint32_t W = 256;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void delete_row(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<half> xGm;
    xGm.SetGlobalBuffer((__gm__ half *)x + core * t.rows * W, t.rows * W);
    const uint32_t kept = t.dropped < t.rows ? t.rows - 1 : t.rows;
    GlobalTensor<half> yGm;
    yGm.SetGlobalBuffer((__gm__ half *)y + core * kept * W, kept * W);
    TBuf<TPosition::VECCALC> rowBuf;
    pipe.InitBuffer(rowBuf, W * sizeof(half));
    LocalTensor<half> row = rowBuf.Get<half>();
    const TEventID idle = pipe.AllocEventID<HardEvent::MTE3_MTE2>();
    SetFlag<HardEvent::MTE3_MTE2>(idle);
    uint32_t written = 0;
    for (uint32_t r = 0; r < t.rows; ++r) {
        WaitFlag<HardEvent::MTE3_MTE2>(idle);
        if (r == t.dropped) {
            continue;
        }
        DataCopy(row, xGm[r * W], W);
        Order<HardEvent::MTE2_MTE3>();
        DataCopy(yGm[written * W], row, W);
        SetFlag<HardEvent::MTE3_MTE2>(idle);
        ++written;
    }
    WaitFlag<HardEvent::MTE3_MTE2>(idle);
    pipe.ReleaseEventID<HardEvent::MTE3_MTE2>(idle);
}
