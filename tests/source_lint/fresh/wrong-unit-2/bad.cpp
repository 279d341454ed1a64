#include "kernel_operator.h"
using namespace AscendC;
struct HeadDims { uint32_t nope; uint32_t rope; };
struct MlaTiling { uint32_t tokens; HeadDims dims; };

// 把 nope 与 rope 两段在 UB 内拼成一行
template <typename T>
__aicore__ inline void LoadPart(const LocalTensor<T> &dst, const GlobalTensor<T> &src, uint32_t rows, uint32_t own, uint32_t other)
{
    DataCopyExtParams part;
    part.blockCount = rows;
    part.blockLen = own * sizeof(T);
    part.srcStride = 0;
    part.dstStride = other * sizeof(T);
    DataCopyPad<T, PaddingMode::Normal>(dst, src, part, DataCopyPadExtParams<T>());
}

extern "C" __global__ __aicore__ void join_nope_rope(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(MlaTiling);
    GET_TILING_DATA(m, tiling);
    using T = bfloat16_t;
    const uint32_t width = m.dims.nope + m.dims.rope;
    const uint64_t first = GetBlockIdx() * m.tokens;
    GlobalTensor<T> nopeGm, ropeGm, keyGm;
    nopeGm.SetGlobalBuffer((__gm__ T *)x + first * m.dims.nope, m.tokens * m.dims.nope);
    ropeGm.SetGlobalBuffer((__gm__ T *)workspace + first * m.dims.rope, m.tokens * m.dims.rope);
    keyGm.SetGlobalBuffer((__gm__ T *)y + first * width, m.tokens * width);
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q;
    pipe.InitBuffer(q, 1, m.tokens * width * sizeof(T));
    LocalTensor<T> key = q.AllocTensor<T>();
    LoadPart(key, nopeGm, m.tokens, m.dims.nope, m.dims.rope);
    LoadPart(key[m.dims.nope], ropeGm, m.tokens, m.dims.rope, m.dims.nope);
    q.EnQue(key);
    key = q.DeQue<T>();
    DataCopy(keyGm, key, m.tokens * width);
    q.FreeTensor(key);
}
