#include "kernel_operator.h"
using namespace AscendC;
constexpr uint32_t N = 8192;
constexpr uint32_t GUARD = 8;
constexpr uint32_t WIDE_SLOTS = N + GUARD;

extern "C" __global__ __aicore__ void narrow_to_half(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<float> xGm;
    GlobalTensor<half> yGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(x) + N * GetBlockIdx(), N);
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(y) + N * GetBlockIdx(), N);
    TPipe pipe;
    TBuf<QuePosition::VECCALC> arena;
    pipe.InitBuffer(arena, WIDE_SLOTS * sizeof(float) + N * sizeof(half));
    /* 布局：| fp32 输入 | 保护块 | fp16 输出 | */
    LocalTensor<float> wide = arena.Get<float>();
    LocalTensor<half> narrow = wide[WIDE_SLOTS].ReinterpretCast<half>();
    DataCopy(wide, xGm, N);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
    Cast(narrow, wide, RoundMode::CAST_NONE, N);
    SetFlag<HardEvent::V_MTE3>(EVENT_ID1);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID1);
    DataCopy(yGm, narrow, N);
}

void launch_narrow_to_half(void *stream, uint8_t *x, uint8_t *y)
{
    narrow_to_half<<<8, nullptr, stream>>>(x, y);
}
