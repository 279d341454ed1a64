#include "kernel_operator.h"
using namespace AscendC;
struct DispatchTiling { uint32_t experts; uint32_t hidden; };

template <typename T>
__aicore__ inline LocalTensor<T> Carve(TBuf<TPosition::VECCALC> &pool, uint32_t &cursor, uint32_t count)
{
    LocalTensor<T> piece = pool.GetWithOffset<T>((count * sizeof(T) + 31) / 32 * 32 / sizeof(T), cursor);
    cursor += (count * sizeof(T) + 31) & ~31U;
    return piece;
}

extern "C" __global__ __aicore__ void pack_token(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(DispatchTiling);
    GET_TILING_DATA(d, tiling);
    const uint32_t me = GetBlockIdx();
    GlobalTensor<bfloat16_t> tokenIn, tokenOut;
    GlobalTensor<int32_t> counters;
    tokenIn.SetGlobalBuffer((__gm__ bfloat16_t *)x + me * d.hidden, d.hidden);
    tokenOut.SetGlobalBuffer((__gm__ bfloat16_t *)y + me * d.hidden, d.hidden);
    counters.SetGlobalBuffer((__gm__ int32_t *)workspace + me * d.experts, d.experts);
    TPipe pipe;
    TBuf<TPosition::VECCALC> pool;
    pipe.InitBuffer(pool, 32 * 1024);
    uint32_t cursor = 0;
    auto zeros = Carve<int32_t>(pool, cursor, d.experts);
    auto token = Carve<bfloat16_t>(pool, cursor, d.hidden);
    Duplicate(zeros, 0, d.experts);  // 清零专家计数
    DataCopy(token, tokenIn, d.hidden);
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(counters, zeros, DataCopyExtParams{1, d.experts * 4U, 0, 0, 0});
    DataCopy(tokenOut, token, d.hidden);
}
