#include "kernel_operator.h"
using namespace AscendC;

struct Plan {
    uint32_t rows;
};
constexpr uint32_t W = 768;

template <HardEvent EVENT>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(EVENT);
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

extern "C" __global__ __aicore__ void relu_flagged_rows(GM_ADDR x, GM_ADDR flags, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.rows * W, t.rows * W);
    GlobalTensor<int32_t> flagsGm;
    flagsGm.SetGlobalBuffer((__gm__ int32_t *)flags + core * t.rows, t.rows);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.rows * W, t.rows * W);
    TBuf<TPosition::VECCALC> rowBuf;
    pipe.InitBuffer(rowBuf, W * sizeof(float));
    LocalTensor<float> row = rowBuf.Get<float>();
    for (uint32_t r = 0; r < t.rows; ++r) {
        const bool active = flagsGm.GetValue(r) != 0;
        DataCopy(row, xGm[r * W], W);
        if (active) {
            Order<HardEvent::MTE2_V>();
            Relu(row, row, W);
        }
        Order<HardEvent::V_MTE3>();
        DataCopy(yGm[r * W], row, W);
        Order<HardEvent::MTE3_MTE2>();
    }
}
