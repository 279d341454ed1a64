#include "kernel_operator.h"
using namespace AscendC;

struct Plan {
    uint64_t layerSize;
    uint64_t seed;
    uint32_t layer;
};
constexpr uint32_t N = 2048;

__aicore__ inline uint32_t LayerStart(uint64_t layer, uint64_t size)
{
    return layer * size;
}

// Only the low 16 bits of the mix are wanted.
__aicore__ inline uint16_t Fold(uint64_t seed)
{
    return static_cast<uint16_t>(seed ^ (seed >> 16) ^ (seed >> 32) ^ (seed >> 48));
}

extern "C" __global__ __aicore__ void masked_cache_sample(GM_ADDR cache, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<uint16_t> cacheGm;
    cacheGm.SetGlobalBuffer((__gm__ uint16_t *)cache + LayerStart(t.layer, t.layerSize) + core * N, N);
    GlobalTensor<uint16_t> yGm;
    yGm.SetGlobalBuffer((__gm__ uint16_t *)y + core * N, N);
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 1, N * sizeof(uint16_t));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 1, N * sizeof(uint16_t));
    TBuf<TPosition::VECCALC> keyBuf;
    pipe.InitBuffer(keyBuf, N * sizeof(uint16_t));
    LocalTensor<uint16_t> key = keyBuf.Get<uint16_t>();
    Duplicate(key, Fold(t.seed), N);
    LocalTensor<uint16_t> v = inQ.AllocTensor<uint16_t>();
    DataCopy(v, cacheGm, N);
    inQ.EnQue(v);
    v = inQ.DeQue<uint16_t>();
    LocalTensor<uint16_t> r = outQ.AllocTensor<uint16_t>();
    PipeBarrier<PIPE_V>();
    And(r, v, key, N);
    inQ.FreeTensor(v);
    outQ.EnQue(r);
    r = outQ.DeQue<uint16_t>();
    DataCopy(yGm, r, N);
    outQ.FreeTensor(r);
}
