#include "kernel_operator.h"
using namespace AscendC;
struct PeekTiling { int64_t batchBytes; int64_t headBytes; };

template <typename IndexT>
__aicore__ inline void PeekBatch(GM_ADDR x, GM_ADDR y, const __gm__ PeekTiling *t)
{
    const IndexT srcByte = GetBlockIdx() * t->batchBytes;
    const uint32_t dstByte = GetBlockIdx() * t->headBytes;
    const uint32_t count = t->headBytes / sizeof(float);
    GlobalTensor<float> window, sample;
    window.SetGlobalBuffer((__gm__ float *)(x + srcByte), count);
    sample.SetGlobalBuffer((__gm__ float *)(y + dstByte), count);
    LocalTensor<float> ub(TPosition::VECCALC, 0, count);
    DataCopy(ub, window, count);
    SetFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
    DataCopy(sample, ub, count);
}

extern "C" __global__ __aicore__ void peek_batches(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    PeekBatch<uint64_t>(x, y, (const __gm__ PeekTiling *)tiling);
}
