#include "kernel_operator.h"
using namespace AscendC;
struct HeadTiling { uint32_t seq, heads, headDim; };

template <typename T, bool TRY_STRIDED>
__aicore__ inline void LoadHead(LocalTensor<T> ub, GlobalTensor<T> gm, const HeadTiling &t)
{
    constexpr uint32_t perBlock = 32 / sizeof(T);
    const uint32_t gap = (t.heads - 1) * t.headDim / perBlock;
    if (TRY_STRIDED && gap <= 65535) {
        DataCopy(ub, gm, DataCopyParams(t.seq, t.headDim / perBlock, gap, 0));
        return;
    }
    uint32_t s = 0;
    while (s < t.seq) {
        DataCopy(ub[s * t.headDim], gm[s * t.heads * t.headDim], t.headDim);
        ++s;
    }
}

// SND -> NSD，每核一个头
extern "C" __global__ __aicore__ void heads_first(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(HeadTiling);
    GET_TILING_DATA(ht, tiling);
    const uint32_t plane = ht.seq * ht.headDim;
    GlobalTensor<bfloat16_t> snd, nsd;
    snd.SetGlobalBuffer((__gm__ bfloat16_t *)x, plane * ht.heads);
    nsd.SetGlobalBuffer((__gm__ bfloat16_t *)y, plane * ht.heads);
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q;
    pipe.InitBuffer(q, 1, plane * sizeof(bfloat16_t));
    auto ub = q.AllocTensor<bfloat16_t>();
    LoadHead<bfloat16_t, true>(ub, snd[GetBlockIdx() * ht.headDim], ht);
    q.EnQue(ub);
    ub = q.DeQue<bfloat16_t>();
    DataCopy(nsd[GetBlockIdx() * plane], ub, plane);
    q.FreeTensor(ub);
}
