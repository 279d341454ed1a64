#include "kernel_operator.h"
using namespace AscendC;

struct ChunkTiling { int64_t total; int64_t chunk; };
struct Range { int64_t begin, end; __aicore__ inline int64_t Size() const { return end - begin; } };
__aicore__ inline Range ChunkAt(int64_t i, const ChunkTiling *t)
{
    Range r{i * t->chunk, (i + 1) * t->chunk};
    if (r.end > t->total) r.end = t->total;
    return r;
}
extern "C" __global__ __aicore__ void fill_ones(GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    GlobalTensor<int32_t> out;
    out.SetGlobalBuffer((__gm__ int32_t *)y, t.total);
    LocalTensor<int32_t> ones(TPosition::VECCALC, 0, t.chunk);
    Duplicate(ones, 1, t.chunk);
    const int64_t chunks = (t.total + t.chunk - 1) / t.chunk;
    for (int64_t i = GetBlockIdx(); i < chunks; i += GetBlockNum()) {
        const Range r = ChunkAt(i, &t);
        DataCopyPad(out[r.begin], ones, DataCopyExtParams{1, uint32_t(r.Size() * sizeof(int32_t)), 0, 0, 0});
    }
}
